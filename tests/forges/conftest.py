"""A test that takes `world` runs once for each provider, as in the contract suite."""

import pytest

from tests.contract.conftest import pytest_generate_tests, world
from tests.forges.stage import Stage

__all__ = ["pytest_generate_tests", "world"]


@pytest.fixture
async def stage(tmp_path):
    stage = Stage(tmp_path, tmp_path / "treadle.db")
    yield stage
    await stage.close()
