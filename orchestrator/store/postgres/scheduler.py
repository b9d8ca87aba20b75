"""Sharing mailboxes between nodes.

A mailbox with work has a row in `claims` that names a PGQueuer job, and belongs to the node that holds
the job. Mailboxes that one transaction wakes share a job, since a job costs more than a short run.
"""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import orjson
import structlog
from pgqueuer import Job
from pgqueuer.domain.types import QueueEntrypoint

from orchestrator.store.base import Store
from orchestrator.store.errors import StoreDown
from orchestrator.store.postgres.queue import JOBS, OTHERS, RUNS, Driver, Manager
from orchestrator.store.scheduler import LONGEST_ALARM, Drain, LocalScheduler
from orchestrator.store.text import storable
from orchestrator.store.transaction import Tx

log = structlog.get_logger()

_INTERRUPTS = "treadle_interrupts"
_ALARM = "alarm:"
"""Begins the name of a claim whose job is delayed, and only wakes the mailbox."""
_MOST_IN_A_JOB = 50
_JOBS_AT_A_TIME = 4
_PAUSE_WHILE_DOWN = 0.5
_LAST_WORDS = 3
"""Seconds that a stopping node spends on handing its jobs back."""

_WAKE_CLAIMED = "UPDATE claims SET wakes = wakes + 1 WHERE mailbox = ANY($1) RETURNING mailbox"
_ALARMS_SET = "SELECT mailbox, due FROM claims WHERE mailbox = ANY($1)"
_CLAIM = """
    INSERT INTO claims (mailbox, job, rank, wakes, due)
    SELECT mailbox, $2, rank, 0, $3 FROM unnest($1::text[]) WITH ORDINALITY AS woken (mailbox, rank)
    ON CONFLICT (mailbox) DO UPDATE SET job = excluded.job, due = excluded.due
"""
_CLAIMS_OF_JOB = f"""
    SELECT mailbox, wakes FROM claims
    WHERE job = $1 AND EXISTS (SELECT FROM {JOBS} WHERE id = $1 AND queue_manager_id = $2) ORDER BY rank
"""
_RELEASE = """
    DELETE FROM claims
    WHERE mailbox = ANY($1) AND (job, wakes) = (
        ($2::bigint[])[array_position($1, mailbox)], ($3::bigint[])[array_position($1, mailbox)]
    )
"""
_STILL_CLAIMED = "SELECT mailbox, job, wakes FROM claims WHERE mailbox = ANY($1)"
_PREFERENCES = "SELECT run_id, value FROM facts WHERE name = ANY($1)"
# A job that was never taken has its time of birth for a heartbeat.
_OPEN_TO_ALL = f"""
    UPDATE {JOBS} SET entrypoint = '{RUNS}'
    WHERE entrypoint LIKE '{RUNS}@%' AND heartbeat < now() - $1::interval
"""
JOBS_HELD = f"SELECT id FROM {JOBS} WHERE id = ANY($1) AND queue_manager_id = $2"


@dataclass(slots=True, eq=False)
class _Claim:
    mailbox: str
    job: int
    wakes: int
    """As last read. A count, not a flag, so that a release can be repeated after a commit in doubt."""


@dataclass(slots=True)
class _Held:
    claims: set[_Claim]
    over: asyncio.Event


class SharedScheduler:
    def __init__(self, store: Store, address: str, disk: str, takeover_after: float) -> None:
        self._store = store
        self._takeover_after = takeover_after
        self._local = LocalScheduler(store.clock)
        self._driver = Driver(address)
        self._own = QueueEntrypoint(f"{RUNS}@{disk}")
        self._manager = Manager(self._driver, self._own, self._local.has_room)
        self._enqueue = self._manager.queries.qbq.build_enqueue_query()  # type: ignore[attr-defined]
        self._job_size = _MOST_IN_A_JOB
        self._held: dict[int, _Held] = {}
        self._claims: dict[str, _Claim] = {}
        self._drained: asyncio.Queue[_Claim] = asyncio.Queue()
        self._released = asyncio.Event()
        self._working: asyncio.Task[None] | None = None
        self._helpers: list[asyncio.Task[None]] = []

    def start(self, drain: Drain, concurrent_runs: int) -> None:
        self._job_size = min(concurrent_runs, _MOST_IN_A_JOB)
        self._local.start(partial(self._drain, drain), concurrent_runs)
        for entrypoint in (RUNS, OTHERS, self._own):
            self._manager.entrypoint(entrypoint)(self._hold)
        listening = asyncio.Event()
        listen = self._driver.listen([self._manager.channel, _INTERRUPTS], listening)
        self._helpers = [
            asyncio.create_task(work) for work in (listen, self._release(), self._keep_checking())
        ]
        self._working = asyncio.create_task(self._work(listening))

    def enqueue(self, tx: Tx) -> None:
        for interrupt in tx.interrupts.items():
            tx.connection.execute("SELECT pg_notify($1, $2)", (_INTERRUPTS, orjson.dumps(interrupt).decode()))
        now = list(dict.fromkeys(storable(mailbox) for mailbox, at in tx.wakes.items() if at <= tx.now))
        later = {_ALARM + storable(mailbox): at for mailbox, at in tx.wakes.items() if at > tx.now}
        if now:
            claimed = {mailbox for (mailbox,) in tx.connection.query(_WAKE_CLAIMED, [now])}
            unclaimed = [mailbox for mailbox in now if mailbox not in claimed]
            for entrypoint, mailboxes in self._by_entrypoint(tx, unclaimed).items():
                for start in range(0, len(mailboxes), self._job_size):
                    self._add_job(tx, entrypoint, mailboxes[start : start + self._job_size])
        if later:
            set_for = {row[0]: row[1] for row in tx.connection.query(_ALARMS_SET, [list(later)])}
            for alarm, at in later.items():
                if alarm not in set_for or at < set_for[alarm]:
                    self._add_job(tx, OTHERS, [alarm], min(at, tx.now + LONGEST_ALARM))

    def wake(self, wakes: Mapping[str, float]) -> None:
        """The commit has notified every node."""

    def prefer_this_node(self, tx: Tx, run_id: str) -> None:
        tx.set_fact(f"disk:run:{run_id}", self._own, run_id)

    def aside(self) -> contextlib.AbstractContextManager[None]:
        return self._local.aside()

    async def idle(self) -> None:
        while self._working:
            self._released.clear()
            if not self._held and not await self._insist(lambda tx: tx.claims.count(due=None)):
                return
            # Another node's work ends unannounced.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._released.wait(), 0.05)

    async def stop(self, grace: float) -> None:
        working, self._working = self._working, None
        if working is None:
            return
        self._manager.shutdown.set()
        await self._local.stop(grace)
        self._driver.shutdown.set()
        for job in list(self._held):
            self._let_go(job)
        await asyncio.wait([working], timeout=_LAST_WORDS)
        for task in (working, *self._helpers):
            task.cancel()
        await asyncio.gather(working, *self._helpers, return_exceptions=True)
        self._driver.close()

    def holdings(self) -> tuple[list[int], object]:
        """The parameters of JOBS_HELD."""
        return list(self._held), self._manager.queue_manager_id

    def lose(self, jobs: set[int]) -> None:
        """Stops the work of jobs that another node has taken over."""
        for job in jobs & self._held.keys():
            self._let_go(job)

    def _by_entrypoint(self, tx: Tx, mailboxes: list[str]) -> dict[str, list[str]]:
        facts = [f"disk:{mailbox}" for mailbox in mailboxes if mailbox.startswith("run:")]
        found = tx.connection.query(_PREFERENCES, [facts]) if facts else []
        preferred = {f"run:{run_id}": orjson.loads(entrypoint) for run_id, entrypoint in found}
        groups: dict[str, list[str]] = {}
        for mailbox in mailboxes:
            entrypoint = preferred.get(mailbox, RUNS) if mailbox.startswith("run:") else OTHERS
            groups.setdefault(entrypoint, []).append(mailbox)
        return groups

    def _add_job(self, tx: Tx, entrypoint: str, mailboxes: list[str], due: float | None = None) -> None:
        delay = timedelta(seconds=due - tx.now if due else 0)
        priority = int(entrypoint == OTHERS)
        ((_, job),) = tx.connection.query(self._enqueue, ([priority], [entrypoint], [None], [delay], [], []))
        tx.connection.execute(_CLAIM, (mailboxes, job, due))

    async def _work(self, listening: asyncio.Event) -> None:
        await self._driver.add_listener(
            _INTERRUPTS, lambda news: self._store.on_interrupt(*orjson.loads(news))
        )
        await listening.wait()
        while self._working:
            try:
                await self._manager.run(
                    # Bounds the wait for a dead node's job, and for one whose notice was missed.
                    dequeue_timeout=timedelta(seconds=min(self._takeover_after / 4, 1)),
                    batch_size=_JOBS_AT_A_TIME,
                    heartbeat_timeout=timedelta(seconds=self._takeover_after),
                    log_aggregation_interval=timedelta(0),
                )
            except Exception as error:
                if self._working:
                    log.error("work could not be taken, and will be tried again", error=str(error))
                    await asyncio.sleep(self._takeover_after / 4)

    async def _hold(self, job: Job) -> None:
        """PGQueuer keeps the job's heartbeat until this returns."""
        if self._working is None:
            return
        held = self._held[job.id] = _Held(set(), asyncio.Event())
        claims = await self._insist(lambda tx: self._open_job(tx, job.id))
        if held.over.is_set():
            return
        for mailbox, wakes in claims:
            claim = self._claims[mailbox] = _Claim(mailbox, job.id, wakes)
            held.claims.add(claim)
            self._local.wake({mailbox: 0})
        if not claims:
            self._let_go(job.id)
        await held.over.wait()

    def _open_job(self, tx: Tx, job: int) -> list[Any]:
        claims = list(tx.connection.query(_CLAIMS_OF_JOB, (job, self._manager.queue_manager_id)))
        if claims and (alarm := claims[0][0]).startswith(_ALARM):
            tx.claims.delete(mailbox=alarm)
            tx.wake(alarm.removeprefix(_ALARM))
            return []
        return claims

    async def _drain(self, drain: Drain, mailbox: str) -> None:
        if claim := self._claims.get(mailbox):
            await drain(mailbox)
            # On a stopping node a drain returns with its work undone.
            if self._working:
                self._drained.put_nowait(claim)

    async def _release(self) -> None:
        """Gives up the drained mailboxes, but drains again any that was woken meanwhile."""
        while True:
            claims = [await self._drained.get()]
            woken = await self._insist(partial(self._release_unless_woken, claims))
            for claim in claims:
                held = self._held.get(claim.job)
                if held is None or claim not in held.claims:
                    continue
                if (wakes := woken.get((claim.mailbox, claim.job))) is not None:
                    claim.wakes = wakes
                    self._local.wake({claim.mailbox: 0})
                    continue
                held.claims.remove(claim)
                if self._claims.get(claim.mailbox) is claim:
                    del self._claims[claim.mailbox]
                if not held.claims:
                    self._let_go(claim.job)

    def _release_unless_woken(self, claims: list[_Claim], tx: Tx) -> dict[tuple[str, int], int]:
        while not self._drained.empty():
            claims.append(self._drained.get_nowait())
        current = [claim for claim in claims if self._claims.get(claim.mailbox) is claim]
        mailboxes = [claim.mailbox for claim in current]
        tx.connection.execute(_RELEASE, (mailboxes, [c.job for c in current], [c.wakes for c in current]))
        return {
            (mailbox, job): wakes for mailbox, job, wakes in tx.connection.query(_STILL_CLAIMED, [mailboxes])
        }

    def _let_go(self, job: int) -> None:
        held = self._held.pop(job)
        for claim in held.claims:
            if self._claims.get(claim.mailbox) is claim:
                del self._claims[claim.mailbox]
                self._local.abandon(claim.mailbox)
        held.over.set()
        self._released.set()

    async def _keep_checking(self) -> None:
        while True:
            await asyncio.sleep(self._takeover_after / 4)
            await self._driver.execute(_OPEN_TO_ALL, timedelta(seconds=self._takeover_after))
            # Every transaction checks that the jobs are still ours, but a long step makes none.
            if self._held:
                await self._insist(lambda tx: None)

    async def _insist(self, unit: Callable[[Tx], Any]) -> Any:
        while self._working:
            try:
                return await self._store.transact(unit)
            except StoreDown:
                await asyncio.sleep(_PAUSE_WHILE_DOWN)
        return {}
