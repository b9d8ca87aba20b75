"""Testing workflows offline. For pytest, the fixture `treadle` gives a `Scenarios`."""

from orchestrator.testing.scenarios import Scenarios

__all__ = ["Scenarios"]
