"""What every part of one engine shares."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from orchestrator.engine.definitions import Definitions
from orchestrator.engine.metrics import Metrics
from orchestrator.engine.settings import EngineSettings
from orchestrator.store.base import Store


@dataclass(slots=True)
class Parts:
    store: Store
    settings: EngineSettings
    definitions: Definitions
    metrics: Metrics
    stopping: bool = False
    """No further step may start."""
    background: set[asyncio.Future[None]] = field(default_factory=set)

    def in_background(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self.background.add(task)
        task.add_done_callback(self.background.discard)
