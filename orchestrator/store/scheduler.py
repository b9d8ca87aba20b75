"""Seeing that each mailbox with work has exactly one worker."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Protocol

from orchestrator.store.transaction import Tx

Drain = Callable[[str], Awaitable[None]]
"""Works until the mailbox is empty. It raises nothing but cancellation."""

# The loop's clock stands still while a machine sleeps, so no alarm is set further ahead than this.
LONGEST_ALARM = 60


class Scheduler(Protocol):
    """Mailboxes are named `run:ID`, `lane:NAME`, `watch:NAME` and `timers`."""

    def start(self, drain: Drain, concurrent_runs: int) -> None: ...

    def enqueue(self, tx: Tx) -> None:
        """Called last in each transaction, with its `wakes`."""

    def wake(self, wakes: Mapping[str, float]) -> None:
        """Called once that transaction has committed."""

    def prefer_this_node(self, tx: Tx, run_id: str) -> None:
        """Has the run come back to this node's disk for as long as a node that uses it lives."""

    def aside(self) -> contextlib.AbstractContextManager[None]:
        """Lets one more run work while the caller waits."""

    async def idle(self) -> None:
        """Returns when no mailbox has work that is due."""

    async def stop(self, grace: float) -> None:
        """Takes no more mailboxes, and cancels the workers that outlast the grace."""


class LocalScheduler:
    """For a single process. It forgets everything at exit: the tables say what to wake at start."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._drain: Drain | None = None
        self._free_places = 0
        self._queued_runs: OrderedDict[str, None] = OrderedDict()
        self._workers: dict[str, asyncio.Task[None]] = {}
        self._woken_again: set[str] = set()
        self._alarms: dict[str, tuple[float, asyncio.TimerHandle]] = {}

    def start(self, drain: Drain, concurrent_runs: int) -> None:
        self._drain = drain
        self._free_places = concurrent_runs

    def enqueue(self, tx: Tx) -> None:
        """Nothing needs storing."""

    def wake(self, wakes: Mapping[str, float]) -> None:
        if self._drain is None:
            return
        for mailbox, at in wakes.items():
            if at and at > self._clock():
                self._set_alarm(mailbox, at)
            elif mailbox in self._workers:
                self._woken_again.add(mailbox)
            elif mailbox.startswith("run:"):
                self._queued_runs[mailbox] = None
            else:
                self._begin(mailbox)
        self._fill_places()

    def prefer_this_node(self, tx: Tx, run_id: str) -> None:
        """There is no other."""

    def has_room(self) -> bool:
        return self._free_places > 0

    def abandon(self, mailbox: str) -> None:
        """Stops the mailbox's worker, and forgets that it was woken."""
        self._queued_runs.pop(mailbox, None)
        self._woken_again.discard(mailbox)
        if worker := self._workers.get(mailbox):
            worker.cancel()

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        self._free_places += 1
        self._fill_places()
        try:
            yield
        finally:
            self._free_places -= 1

    async def idle(self) -> None:
        while self._workers:
            await asyncio.wait(self._workers.values())

    async def stop(self, grace: float) -> None:
        self._drain = None
        for _, alarm in self._alarms.values():
            alarm.cancel()
        self._alarms.clear()
        self._queued_runs.clear()
        if self._workers and grace:
            await asyncio.wait(self._workers.values(), timeout=grace)
        for worker in self._workers.values():
            worker.cancel()
        await self.idle()

    def _set_alarm(self, mailbox: str, at: float) -> None:
        if earlier := self._alarms.get(mailbox):
            if earlier[0] <= at:
                return
            earlier[1].cancel()
        delay = min(at - self._clock(), LONGEST_ALARM)
        self._alarms[mailbox] = at, asyncio.get_running_loop().call_later(delay, self._ring, mailbox)

    def _ring(self, mailbox: str) -> None:
        del self._alarms[mailbox]
        self.wake({mailbox: 0})

    def _fill_places(self) -> None:
        while self._queued_runs and self._free_places > 0 and self._drain:
            mailbox, _ = self._queued_runs.popitem(last=False)
            self._free_places -= 1
            self._begin(mailbox)

    def _begin(self, mailbox: str) -> None:
        assert self._drain
        worker = self._workers[mailbox] = asyncio.ensure_future(self._drain(mailbox))
        worker.add_done_callback(lambda _: self._end(mailbox))

    def _end(self, mailbox: str) -> None:
        del self._workers[mailbox]
        if mailbox.startswith("run:"):
            self._free_places += 1
        if mailbox in self._woken_again:
            self._woken_again.remove(mailbox)
            self.wake({mailbox: 0})
        self._fill_places()
