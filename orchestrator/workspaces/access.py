"""What one command may reach through the proxy."""

import secrets
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field

from orchestrator.sdk import Repo
from orchestrator.sdk.forge import Forge


@dataclass(frozen=True, slots=True)
class GitGrant:
    """Reading a repository as an actor, and pushing these branches of it."""

    forge: Forge
    repo: Repo
    branches: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ModelGrant:
    """Calling a model API with a key that the command never sees."""

    url: str
    routes: frozenset[str]
    """Each as `METHOD /path`, below `url`."""
    credentials: Mapping[str, str] = field(repr=False)


def _free_port() -> int:
    # A workspace on the host's network shares its ports with every other.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


@dataclass(frozen=True, slots=True)
class Ticket:
    """Where a command finds the proxy, and a credential that ends with the command."""

    port: int = field(default_factory=_free_port)
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def model_url(self) -> str:
        return f"{self.url}/model"
