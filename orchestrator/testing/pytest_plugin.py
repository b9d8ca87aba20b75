"""The fixture that pytest finds through its entry point."""

from pathlib import Path

import pytest

from orchestrator.testing.scenarios import Scenarios


@pytest.fixture
def treadle(tmp_path: Path) -> Scenarios:
    """Runs Treadle scenarios, offline."""
    return Scenarios(tmp_path)
