"""Runs each test of this folder once for every provider in `worlds/`.

A test marked `capability("pulls")` is left out for providers that lack it, as is one marked `over_http`
for a forge inside the process.
"""

import importlib
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from tests.contract.world import ACTOR

PROVIDERS = sorted(path.stem for path in (Path(__file__).parent / "worlds").glob("[a-z]*.py"))


def pytest_generate_tests(metafunc):
    if "world" in metafunc.fixturenames:
        marks = metafunc.definition.iter_markers
        needed = {name for mark in marks("capability") for name in mark.args}
        providers = [
            provider
            for provider in PROVIDERS
            if needed <= entry_points(group="treadle.connectors")[provider].load().capabilities
            and not (provider == "local" and any(marks("over_http")))
        ]
        metafunc.parametrize("world", providers, indirect=True)


@pytest.fixture
async def world(request, tmp_path):
    async with importlib.import_module(f"tests.contract.worlds.{request.param}").open_world(
        tmp_path
    ) as world:
        yield world


@pytest.fixture
def forge(world):
    return world.connector.forge(ACTOR)
