"""PGQueuer on connections that outlast a restart of the database."""

import asyncio
import dataclasses
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, Self

import psycopg
import structlog
from pgqueuer import Queries, QueueManager
from pgqueuer.core.tm import TaskManager
from pgqueuer.domain.settings import db_settings
from pgqueuer.domain.types import QueueEntrypoint
from psycopg.sql import SQL, Identifier

from orchestrator.store.postgres.wire import Outage, Wire, connection_options, first_line

log = structlog.get_logger()

JOBS = db_settings().qualified.queue_table
_JOB_LOG = db_settings().qualified.queue_table_log
RUNS, OTHERS = QueueEntrypoint("runs"), QueueEntrypoint("others")

_VERSION = version("pgqueuer")
_PATIENCE = 10
_PAUSE_WHILE_DOWN = 0.5
# A claim or a heartbeat that a crash of the database forgets is only made again.
_SETTINGS = {"synchronous_commit": "off", "enable_seqscan": "off", "jit": "off"}

_END_JOBS = f"""
    WITH finished AS (
        DELETE FROM {JOBS} job WHERE id = ANY($1)
        AND NOT EXISTS (SELECT FROM claims WHERE claims.job = job.id) RETURNING id
    )
    UPDATE {JOBS} SET status = 'queued', queue_manager_id = NULL
    WHERE id = ANY($1) AND queue_manager_id = $2 AND id NOT IN (SELECT id FROM finished)
"""
# No node could show life while the database was down, so none is taken for dead on that account.
_FORGIVE_SILENCE = f"UPDATE {JOBS} SET heartbeat = now() WHERE heartbeat < pg_postmaster_start_time()"
_DROP_THE_LOG = (
    "CREATE OR REPLACE FUNCTION discard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
    f"CREATE OR REPLACE TRIGGER discard BEFORE INSERT ON {_JOB_LOG} FOR EACH ROW EXECUTE FUNCTION discard()",
)


class Driver:
    """While it is open, a statement waits for a lost database to return."""

    def __init__(self, address: str, on_connecting: str = _FORGIVE_SILENCE) -> None:
        self.shutdown = asyncio.Event()
        self.tm = TaskManager()
        self._address = address
        self._on_connecting = on_connecting
        self._wire: Wire | None = None
        self._turn = asyncio.Lock()
        self._listeners: dict[str, Callable[[str], None]] = {}

    async def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        while True:
            try:
                async with self._turn:
                    if self._wire is None or self._wire.closed:
                        self._wire = await asyncio.to_thread(Wire, self._address, _SETTINGS, _PATIENCE)
                        self._wire.execute(self._on_connecting)
                    result = await self._wire.ask(query, args, _PATIENCE)
                    names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
                    return [dict(zip(names, row, strict=True)) for row in self._wire.rows(result)]
            except Outage:
                if self.shutdown.is_set():
                    raise
                await asyncio.sleep(_PAUSE_WHILE_DOWN)

    async def execute(self, query: str, *args: object) -> str:
        await self.fetch(query, *args)
        return ""

    async def notify(self, channel: str, payload: str) -> None:
        await self.fetch("SELECT pg_notify($1, $2)", channel, payload)

    async def add_listener(self, channel: str, callback: Callable[[str], None]) -> None:
        self._listeners[channel] = callback

    async def listen(self, channels: list[str], listening: asyncio.Event) -> None:
        """On a connection of its own, since one that is shared hears late."""
        while True:
            try:
                options = connection_options(self._address)
                async with await psycopg.AsyncConnection.connect(**options) as connection:
                    for channel in channels:
                        await connection.execute(SQL("LISTEN {}").format(Identifier(channel)))
                    listening.set()
                    async for notice in connection.notifies():
                        # The end of a job gives no node anything to do.
                        if notice.channel in self._listeners and '"delete"' not in notice.payload:
                            self._listeners[notice.channel](notice.payload)
            except psycopg.Error as error:
                if listening.is_set():
                    log.warning("lost the database, and will keep trying", error=first_line(error))
                listening.clear()
                await asyncio.sleep(_PAUSE_WHILE_DOWN)

    def close(self) -> None:
        if self._wire:
            self._wire.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """The scheduler closes it, later: PGQueuer still reports its last jobs after leaving it."""


@dataclasses.dataclass
class _Queries(Queries):
    manager_id: object = None

    async def log_jobs(self, job_status: list[Any]) -> None:
        """PGQueuer would delete a job however it ended, even one that another node has taken over.

        Here a job goes only once its mailboxes are drained, and otherwise returns to the queue.
        """
        await self.driver.execute(_END_JOBS, [job.id for job, _, _ in job_status], self.manager_id)


class Manager(QueueManager):
    def __init__(self, driver: Driver, own: QueueEntrypoint, has_room: Callable[[], bool]) -> None:
        queries = _Queries(driver)
        super().__init__(queries)
        queries.manager_id = self.queue_manager_id
        self._own = own
        self._has_room = has_room

    def entrypoints_below_capacity_limits(self) -> set[QueueEntrypoint]:
        """A node that is full leaves runs to the others, but still routes, fires timers and takes its own."""
        return {OTHERS, self._own, RUNS} if self._has_room() else {OTHERS, self._own}

    async def verify_structure(self) -> None:
        """`install` has seen to it, and looking again is most of a start's time."""


async def install(address: str) -> None:
    """Makes or upgrades PGQueuer's tables, whose comment names the version that last did."""
    driver = Driver(address, on_connecting="")
    driver.shutdown.set()
    try:
        queries = Queries(driver)
        async with queries.schema_lock():
            await queries.upgrade()
            # Nothing reads its log of jobs, and it never prunes it.
            for statement in _DROP_THE_LOG:
                await driver.execute(statement)
            await driver.execute(f"COMMENT ON TABLE {JOBS} IS '{_VERSION}'")
    finally:
        driver.close()


def is_installed(wire: Wire) -> bool:
    return bool(wire.query("SELECT obj_description(to_regclass($1), 'pg_class')", [JOBS]) == [(_VERSION,)])
