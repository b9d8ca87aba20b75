"""Writers on all nodes take turns at one advisory lock, so units behave as they do on SQLite."""

import asyncio
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

import psycopg
from psycopg.errors import LockNotAvailable
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from orchestrator.store.base import Store
from orchestrator.store.errors import CannotOpen, StoreDown
from orchestrator.store.migrations import HEAD, migrate
from orchestrator.store.postgres import queue
from orchestrator.store.postgres.scheduler import JOBS_HELD, SharedScheduler
from orchestrator.store.postgres.wire import Outage, Wire, connection_options, first_line
from orchestrator.store.transaction import Tx

T = TypeVar("T")

_LOCK = 0x74726561
_TAKE_TURN = f"SELECT pg_advisory_xact_lock({_LOCK})"
_LONGEST_SILENCE = 5
"""Seconds for which a node that holds the lock may say nothing, or be told nothing."""
_LONGEST_WAIT = 10
"""Seconds for which the lock or a commit is awaited."""
_LONGEST_READ = 60
_READERS = 4
_WRITING = {
    "idle_in_transaction_session_timeout": f"{_LONGEST_SILENCE}s",
    "lock_timeout": f"{_LONGEST_SILENCE + 1}s",
    # Every statement here finds its rows by an index, whatever its parameters and the statistics say.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}
_READING = {"plan_cache_mode": "force_custom_plan", "statement_timeout": f"{_LONGEST_READ}s", "jit": "off"}
_BE_DURABLE = """
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_COMPRESS_QUICKLY = """
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)
"""
# The idle time-out misses a node that froze halfway through sending or receiving.
_END_FROZEN_HOLDER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {_LOCK} AND granted AND datname = current_database()
    AND wait_event_type = 'Client' AND state_change < now() - interval '{_LONGEST_SILENCE - 1} seconds'
"""


class PostgresStore(Store):
    scheduler: SharedScheduler
    outages = (Outage,)

    def __init__(
        self, address: str, wire: Wire, clock: Callable[[], float], disk: str, takeover_after: float
    ) -> None:
        super().__init__(clock)
        self.scheduler = SharedScheduler(self, address, disk, takeover_after)
        self.blank = Tx(wire, 0)
        self._address = address
        self._wire = wire
        self._readers = ThreadPoolExecutor(_READERS, "read")
        self._reading: dict[int, Wire] = {}

    @classmethod
    async def open(
        cls, address: str, clock: Callable[[], float], data_folder: Path, takeover_after: float
    ) -> Self:
        disk = _name_of(data_folder)
        with _explained(address):
            wire = await asyncio.to_thread(_connect_writer, address)
            try:
                if not _is_current(wire):
                    await asyncio.to_thread(_migrate, address)
                if not queue.is_installed(wire):
                    await queue.install(address)
            except BaseException:
                wire.close()
                raise
        return cls(address, wire, clock, disk, takeover_after)

    async def read(self, query: Callable[[Tx], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, query)
        except Outage as error:
            raise StoreDown(f"the store cannot be read: {error}") from None

    async def close(self) -> None:
        await super().close()
        self._wire.close()
        await asyncio.to_thread(self._readers.shutdown)
        for wire in self._reading.values():
            wire.close()

    async def _begin(self) -> Wire:
        if not self._wire.closed:
            try:
                return await self._take_turn()
            except Outage as error:
                # The connection may only have been cut while it lay unused.
                blocked = isinstance(error.__cause__, LockNotAvailable)
        else:
            blocked = True
        self._wire = await asyncio.to_thread(_connect_writer, self._address)
        if blocked:
            await self._wire.ask(_END_FROZEN_HOLDER, (), _LONGEST_WAIT)
        return await self._take_turn()

    async def _take_turn(self) -> Wire:
        wire, (jobs, node) = self._wire, self.scheduler.holdings()
        wire.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
        wire.replan_now_and_then()
        wire.execute(_TAKE_TURN)
        # Whoever takes a job over after this look must wait for the lock, and so has the last word.
        held = wire.rows(await wire.ask(JOBS_HELD, (jobs, node), _LONGEST_WAIT))
        self.scheduler.lose(set(jobs) - {job for (job,) in held})
        return wire

    async def _commit(self) -> None:
        await self._wire.ask("COMMIT", (), _LONGEST_WAIT)

    async def _roll_back(self) -> None:
        try:
            await self._wire.ask("ROLLBACK", (), _LONGEST_WAIT)
        except (Outage, psycopg.Error):
            self._wire.close()

    def _read(self, query: Callable[[Tx], T]) -> T:
        wire = self._reading.get(threading.get_ident())
        try:
            if wire is None:
                raise Outage
            _begin_snapshot(wire)
        except Outage:
            wire = self._reading[threading.get_ident()] = _connect_reader(self._address)
            _begin_snapshot(wire)
        try:
            result = query(Tx(wire, self.clock()))
            wire.query("ROLLBACK")
        except psycopg.Error:
            wire.close()
            raise
        except Exception:
            wire.query("ROLLBACK")
            raise
        return result


@contextmanager
def snapshot(address: str) -> Iterator[Tx]:
    """The store as it is now, read without opening it."""
    with _explained(address), closing(_connect_reader(address)) as wire:
        _begin_snapshot(wire)
        if not _is_current(wire):
            raise CannotOpen(
                "storage.database: it has no store of this version of Treadle; use the one that serves it"
            )
        yield Tx(wire, 0)


def _name_of(data_folder: Path) -> str:
    """Outlasts a restart, and is the same for nodes that share the folder."""
    data_folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (data_folder / "node-id").open("x") as file:
        file.write(secrets.token_hex(8))
    return (data_folder / "node-id").read_text(errors="replace").strip()


def _connect_reader(address: str) -> Wire:
    return Wire(address, _READING, _LONGEST_READ + 1)


def _begin_snapshot(wire: Wire) -> None:
    wire.query("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")


def _is_current(wire: Wire) -> bool:
    if wire.query("SELECT to_regclass('alembic_version')") == [(None,)]:
        return False
    return wire.query("SELECT version_num FROM alembic_version") == [(HEAD,)]


@contextmanager
def _explained(address: str) -> Iterator[None]:
    """Turns the driver's errors into CannotOpen."""
    if not _is_well_formed(address):
        raise CannotOpen(
            "storage.database: the address is malformed; write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any of `@ / ? %` or a space in the password percent-encoded"
        )
    try:
        yield
    except (Outage, psycopg.Error, DBAPIError) as error:
        cause = first_line(error.orig or error if isinstance(error, DBAPIError) else error)
        raise CannotOpen(
            f"storage.database: cannot use PostgreSQL ({cause}); check the address, that the "
            "database exists, and that the role may create tables in it"
        ) from None


def _is_well_formed(address: str) -> bool:
    """libpq's errors quote the host, port and database, where pieces of an unescaped password end up."""
    if not re.fullmatch(r"\w+://([^@/]*@)?[^@]*", address):
        return False
    try:
        connection_options(address)
    except psycopg.ProgrammingError:
        return False
    return True


def _connect_writer(address: str) -> Wire:
    wire = Wire(address, _WRITING, _LONGEST_SILENCE)
    wire.execute(_COMPRESS_QUICKLY)
    wire.query(_BE_DURABLE)
    return wire


def _migrate(address: str) -> None:
    options = connection_options(address) | {"autocommit": False}
    engine = create_engine("postgresql+psycopg://", connect_args=options, poolclass=NullPool)
    with engine.begin() as connection:
        # Whoever waited here then finds the schema current.
        connection.exec_driver_sql(_TAKE_TURN)
        migrate(connection)
