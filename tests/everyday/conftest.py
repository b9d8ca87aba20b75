"""A test that takes `world` runs once for each provider, as in the contract suite."""

from tests.forges.conftest import pytest_generate_tests, stage, world

__all__ = ["pytest_generate_tests", "stage", "world"]
