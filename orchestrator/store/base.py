"""Group commit: one writer runs all the waiting units of work in one transaction."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import Context
from typing import Any, TypeVar

from orchestrator.store.errors import NotBegun, StoreDown
from orchestrator.store.rows import Connection
from orchestrator.store.scheduler import Scheduler
from orchestrator.store.transaction import Tx

T = TypeVar("T")
Unit = Callable[[Tx], Any]
Outcome = tuple[Any, Exception | None]
Preload = Callable[[Tx, list[Any]], None]
Waiting = tuple[Unit, asyncio.Future[Any], Preload | None, Any]


class Store(ABC):
    scheduler: Scheduler
    blank: Tx
    """For making rows that are not stored yet, outside any transaction."""
    outages: tuple[type[Exception], ...]
    """The driver's errors that mean the database cannot work now, whatever it is asked."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.on_interrupt: Callable[[str, int], None] = lambda run_id, epoch: None
        self._waiting: list[Waiting] = []
        self._urgent: list[Waiting] = []
        self._writer: asyncio.Task[None] | None = None

    def transact(
        self, unit: Callable[[Tx], T], preload: Preload | None = None, hint: Any = None, urgent: bool = False
    ) -> asyncio.Future[T]:
        """Runs a unit atomically. Its result comes once it is on disk; its failure fails no other.

        Each `preload` of a batch is called first, once, with the hints of all the units that name it.
        An `urgent` unit may be committed ahead of those that wait, so it must depend on none of them.
        """
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._waiting).append((unit, future, preload, hint))
        if self._writer is None:
            # In the caller's context, what it logs for other units would carry the caller's ids.
            self._writer = asyncio.create_task(self._write(), context=Context())
        return future

    @abstractmethod
    async def read(self, query: Callable[[Tx], T]) -> T:
        """Runs a read-only query on one snapshot, holding up no writer."""

    async def close(self) -> None:
        if self._writer is not None:
            await self._writer

    @abstractmethod
    async def _begin(self) -> Connection:
        """Opens a transaction in which no other writer can be."""

    @abstractmethod
    async def _commit(self) -> None: ...

    @abstractmethod
    async def _roll_back(self) -> None: ...

    async def _attempt(
        self, batch: list[Waiting], apply: Callable[[Tx, Unit], Outcome]
    ) -> tuple[Tx, list[Outcome]]:
        try:
            connection = await self._begin()
        except Exception as error:
            raise NotBegun(error) from None
        try:
            # Units run here, on the loop: a second thread would only fight it for the interpreter.
            tx = Tx(connection, self.clock())
            _preload(tx, batch)
            outcomes = [(None, None) if future.cancelled() else apply(tx, unit) for unit, future, *_ in batch]
            self.scheduler.enqueue(tx)
            await self._commit()
        except Exception:
            await self._roll_back()
            raise
        return tx, outcomes

    async def _apply(self, batch: list[Waiting]) -> tuple[Tx, list[Outcome]]:
        try:
            return await self._attempt(batch, lambda tx, unit: (unit(tx), None))
        except Exception as error:
            if isinstance(error, (NotBegun, *self.outages)):
                raise
        # Savepoints cost every unit, so they are used only once one has failed.
        return await self._attempt(batch, self._apply_guarded)

    def _apply_guarded(self, tx: Tx, unit: Unit) -> Outcome:
        callbacks, interrupts = len(tx.afterwards), dict(tx.interrupts)
        tx.connection.execute("SAVEPOINT unit", ())
        try:
            result = unit(tx)
            tx.connection.query("RELEASE SAVEPOINT unit", ())
        except self.outages:
            raise
        except Exception as error:
            tx.connection.roll_back_to("unit")
            del tx.afterwards[callbacks:]
            tx.interrupts = interrupts
            tx.memo.clear()
            return None, error
        return result, None

    async def _write(self) -> None:
        try:
            overtaken = False
            while self._urgent or self._waiting:
                # Cut before those just answered can queue again, so that they work while it commits.
                batch, self._urgent = self._urgent, []
                # Urgent units go alone, but never twice in a row: that would starve the others.
                overtaken = bool(batch) and not overtaken
                if not overtaken:
                    batch, self._waiting = batch + self._waiting, []
                await self._write_batch(batch)
        finally:
            self._writer = None

    async def _write_batch(self, batch: list[Waiting]) -> None:
        try:
            tx, outcomes = await self._apply(batch)
        except Exception as error:
            kind = NotBegun if isinstance(error, NotBegun) else StoreDown
            outcomes = [(None, kind(f"the store cannot write: {error}"))] * len(batch)
        else:
            for callback in tx.afterwards:
                asyncio.get_running_loop().call_soon(callback)
            for run_id, epoch in tx.interrupts.items():
                self.on_interrupt(run_id, epoch)
            self.scheduler.wake(tx.wakes)
        for (_, future, *_), (result, failure) in zip(batch, outcomes, strict=True):
            if future.cancelled():
                continue
            if failure is None:
                future.set_result(result)
            else:
                future.set_exception(failure)


def _preload(tx: Tx, batch: list[Waiting]) -> None:
    hints: dict[Preload, list[Any]] = {}
    for _, _, preload, hint in batch:
        if preload:
            hints.setdefault(preload, []).append(hint)
    for preload, listed in hints.items():
        preload(tx, listed)
