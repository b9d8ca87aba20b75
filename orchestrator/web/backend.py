"""What every handler works with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from orchestrator.config import Config
from orchestrator.engine.core import Engine
from orchestrator.engine.definitions import Roster
from orchestrator.sdk import Connector
from orchestrator.store.transaction import Tx
from orchestrator.web.auth import Auth

T = TypeVar("T")


@dataclass(frozen=True)
class Backend:
    config: Config
    engine: Engine
    connectors: Mapping[str, Connector[Any]]
    auth: Auth
    url: str
    """Where people reach this server."""

    async def read(self, query: Callable[[Tx], T]) -> T:
        return await self.engine.store.read(query)

    async def roster(self) -> Roster:
        """The definitions in force. Their cache belongs to the writer, so a `read` must not ask for them."""
        return await self.engine.store.transact(self.engine.parts.definitions.current)
