import time

import orjson
import pytest

from connectors.github import GitHubConnector
from orchestrator.sdk import ConnectorHost
from tests.support.github_standin import GitHubStandIn
from tests.support.needs import shared_folder


class Clock:
    """The real time, which a test can move on."""

    ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def github(clock):
    async with GitHubStandIn(page_size=3, clock=clock) as standin:
        yield standin


@pytest.fixture
def home(github):
    home = github.add_repo("acme/widgets")
    home.roles["alice"] = "admin"
    return home


@pytest.fixture
async def connect(github, clock):
    """Builds a connector from actors, as `GitHubStandIn.settings` takes them, and any other settings."""
    made = []

    def connect(settings=None, **actors):
        parsed = GitHubConnector.Settings.model_validate(github.settings(**actors) | (settings or {}))
        made.append(GitHubConnector("github", parsed, ConnectorHost(deliver=None, clock=clock)))
        return made[-1]

    yield connect
    for connector in made:
        await connector.close()


@pytest.fixture
def sample():
    """A recorded body, by its path without `.payload.json`."""
    folder = shared_folder() / "payloads" / "github"
    return lambda name: orjson.loads((folder / f"{name}.payload.json").read_bytes())


@pytest.fixture
def read(github):
    """The events of one body."""

    async def read(connector, kind, payload, wanted="*", guid=None):
        delivery = connector.accept(github.signed(kind, payload, guid))
        return await connector.events(delivery, frozenset(wanted.split()))

    return read


@pytest.fixture
def stored(github):
    """What the engine would keep of the webhooks sent since the last call: one event for each identity."""

    async def stored(connector, webhooks=None):
        events = {}
        for webhook in github.take_webhooks() if webhooks is None else webhooks:
            for event in await connector.events(connector.accept(webhook), frozenset("*")):
                events.setdefault((event.name, event.occurrence), event)
        return list(events.values())

    return stored
