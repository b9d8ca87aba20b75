"""The engine as a whole: one drain function for every kind of mailbox."""

import asyncio
from contextlib import suppress

import structlog
from structlog.contextvars import clear_contextvars

from orchestrator.engine import timers, triggers
from orchestrator.engine.control import Control
from orchestrator.engine.definitions import Definitions, Roster
from orchestrator.engine.intake import Intake
from orchestrator.engine.ledger import Ledger
from orchestrator.engine.metrics import Metrics
from orchestrator.engine.parts import Parts
from orchestrator.engine.settings import EngineSettings
from orchestrator.engine.worker import Worker
from orchestrator.language.model import Library
from orchestrator.store.base import Store
from orchestrator.store.errors import StoreDown
from orchestrator.store.transaction import TIMERS, Tx

log = structlog.get_logger()

_PAUSE_WHILE_DOWN = 1
_PAUSE_AFTER_FAULT = 30


class Engine:
    def __init__(self, store: Store, settings: EngineSettings) -> None:
        self.store = store
        definitions = Definitions(settings.toolbox, settings.repository_workflows is not None)
        self.parts = Parts(store, settings, definitions, Metrics())
        self.intake = Intake(self.parts)
        self.control = Control(self.parts, self.intake)
        self.ledger = Ledger(self.parts)
        self._working: dict[str, tuple[Worker, asyncio.Task[object]]] = {}
        store.on_interrupt = self._interrupt

    async def publish(self, library: Library) -> Roster:
        """Puts definitions in force, for every node."""

        def unit(tx: Tx) -> Roster:
            roster = self.parts.definitions.publish(tx, library)
            triggers.synchronise(tx, roster)
            return roster

        return await self.store.transact(unit)

    async def start(self) -> None:
        """Begins working, first on whatever was left unfinished."""
        self.store.scheduler.start(self._drain, self.parts.settings.concurrent_runs)

        def wake_all(tx: Tx) -> None:
            for mailbox in tx.mailboxes_with_work():
                tx.wake(mailbox)

        await self.store.transact(wake_all)

    async def settle(self) -> None:
        """Fires what is due and returns when nothing is left to do. For a clock that is moved by hand."""
        await self.store.transact(lambda tx: tx.wake(TIMERS))
        await self.store.scheduler.idle()

    async def next_due(self) -> float | None:
        soonest = await self.store.transact(Tx.next_timers)
        return soonest[0].due if soonest else None

    async def stop(self, grace: float = 10) -> None:
        """Lets the steps in progress end, for `grace` seconds at most."""
        self.parts.stopping = True
        await self.store.scheduler.stop(grace)
        await asyncio.gather(*self.parts.background, return_exceptions=True)

    async def _drain(self, mailbox: str) -> None:
        # A worker inherits the context of whoever woke it.
        clear_contextvars()
        kind, _, name = mailbox.partition(":")
        while not self.parts.stopping:
            try:
                if kind == "run":
                    await self._advance(name)
                elif kind == "lane":
                    await self.intake.drain(name)
                elif kind == "watch":
                    await triggers.poll(self.parts, mailbox)
                else:
                    await self.store.transact(lambda tx: timers.fire_due(tx, self.parts))
                return
            except StoreDown as error:
                log.warning("waiting for the store", mailbox=mailbox, error=str(error))
                await asyncio.sleep(_PAUSE_WHILE_DOWN)
            except Exception:
                log.exception("a mailbox could not be drained, and will be tried again", mailbox=mailbox)
                with suppress(StoreDown):
                    await self.store.transact(lambda tx: tx.wake(mailbox, tx.now + _PAUSE_AFTER_FAULT))
                    return

    async def _advance(self, run_id: str) -> None:
        worker, task = Worker(self.parts, run_id), asyncio.current_task()
        assert task
        self._working[run_id] = worker, task
        try:
            await worker.drain()
        except asyncio.CancelledError:
            if not worker.interrupted or task.uncancel():
                raise
        finally:
            del self._working[run_id]

    def _interrupt(self, run_id: str, epoch: int) -> None:
        """Stops the step of a worker that held the run before this epoch."""
        worker, task = self._working.get(run_id, (None, None))
        if worker and task and worker.epoch is not None and worker.epoch < epoch and not worker.interrupted:
            worker.interrupted = True
            task.cancel()
