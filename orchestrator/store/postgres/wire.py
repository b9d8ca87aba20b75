"""One connection in libpq's pipeline mode: writes are sent without waiting, and a query costs one trip.

It works on psycopg's `pq` layer because a cursor costs more than the statement that it runs, and
because the same connection must be awaited while a lock is taken and then used by synchronous units.
"""

import asyncio
import select
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from sqlalchemy import Dialect
from sqlalchemy.dialects.postgresql.base import PGDialect

from orchestrator.store.text import storable

_MOST_PREPARED = 2000
_STATEMENTS_BETWEEN_PLANS = 10_000
_UNLESS_IN_ADDRESS: dict[str, Any] = {
    "application_name": "treadle",
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "tcp_user_timeout": 20_000,
}
# SQLSTATEs that say nothing of the statement: connection, read-only, login, no database, deadlock,
# privilege, resources, lock time-out, shutdown, and faults of the system.
_OUTAGES = ("08", "25006", "25P03", "28", "3D", "40", "42501", "53", "55P03", "57", "58", "XX")


class Outage(Exception):
    """The database cannot work now, whatever it is asked."""


def connection_options(address: str) -> dict[str, Any]:
    return _UNLESS_IN_ADDRESS | conninfo_to_dict(address) | {"client_encoding": "utf8", "autocommit": True}


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]


class Wire:
    dialect: Dialect = PGDialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]

    def __init__(self, address: str, settings: Mapping[str, str], patience: float) -> None:
        """Connects, blocking. `patience` is the longest silence that a blocking call puts up with."""
        try:
            self._connection = psycopg.connect(**connection_options(address))
        except psycopg.OperationalError as error:
            raise Outage(first_line(error)) from None
        self._patience = patience
        self._link = self._connection.pgconn
        self._adapter = Transformer(self._connection)
        self._prepared: dict[str, tuple[bytes, list[PyFormat]]] = {}
        self._awaited: deque[str | None] = deque()
        """For each command sent, its SQL if it prepares a statement."""
        self._unplanned = 0
        self._link.enter_pipeline_mode()
        for setting in settings.items():
            self.execute("SELECT set_config($1, $2, false)", setting)
        self._wait()

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def close(self) -> None:
        """The server rolls back whatever is open."""
        self._connection.close()

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        try:
            name, formats = self._prepared.get(sql) or self._prepare(sql, parameters)
            try:
                values = self._adapter.dump_sequence(parameters, formats)
            except (psycopg.DataError, UnicodeEncodeError):
                values = self._adapter.dump_sequence(storable(parameters), formats)
            self._link.send_query_prepared(name, values, self._adapter.formats)
        except psycopg.OperationalError as error:
            raise self._lost(first_line(error)) from None
        self._awaited.append(None)
        self._unplanned += 1

    def replan_now_and_then(self) -> None:
        """The server keeps a plan until it next analyses the table, which may meanwhile outgrow it."""
        if self._unplanned > _STATEMENTS_BETWEEN_PLANS:
            self._unplanned = 0
            self.execute("DISCARD PLANS")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        self.execute(sql, parameters)
        return self.rows(self._wait())

    def roll_back_to(self, savepoint: str) -> None:
        # A failed write makes the server skip what follows it, until it is waited for.
        with suppress(psycopg.DatabaseError):
            self._wait()
        self.execute(f"ROLLBACK TO SAVEPOINT {savepoint}")

    async def ask(self, sql: str, parameters: Sequence[Any], patience: float) -> PGresult:
        """Like `query`, but leaves the event loop free."""
        self.execute(sql, parameters)
        loop, exchange = asyncio.get_running_loop(), self._exchange()
        ready = asyncio.Event()
        try:
            while True:
                sending, socket = next(exchange), self._link.socket
                ready.clear()
                loop.add_reader(socket, ready.set)
                if sending:
                    loop.add_writer(socket, ready.set)
                try:
                    async with asyncio.timeout(patience):
                        await ready.wait()
                finally:
                    loop.remove_reader(socket)
                    loop.remove_writer(socket)
        except StopIteration as done:
            result: PGresult = done.value
            return result
        except TimeoutError:
            raise self._lost(f"no answer in {patience:g} seconds") from None
        except asyncio.CancelledError:
            self.close()
            raise

    def rows(self, result: PGresult) -> list[Any]:
        if not result.ntuples:
            return []
        self._adapter.set_pgresult(result)
        return self._adapter.load_rows(0, result.ntuples, tuple)

    def _prepare(self, sql: str, parameters: Sequence[Any]) -> tuple[bytes, list[PyFormat]]:
        # As text, so that the server gives each parameter the type of its column.
        formats = [PyFormat.BINARY if isinstance(value, bytes) else PyFormat.TEXT for value in parameters]
        name = b""
        if len(self._prepared) < _MOST_PREPARED:
            name = b"s%x" % (hash(sql) & 0xFFFFFFFFFFFFFFFF)
            self._prepared[sql] = name, formats
        self._link.send_prepare(name, sql.encode())
        self._awaited.append(sql)
        return name, formats

    def _wait(self) -> PGresult:
        exchange, poller = self._exchange(), select.poll()
        try:
            while True:
                sending = next(exchange)
                poller.register(self._link.socket, select.POLLIN | (select.POLLOUT if sending else 0))
                if not poller.poll(self._patience * 1000):
                    raise self._lost(f"no answer in {self._patience:g} seconds")
        except StopIteration as done:
            result: PGresult = done.value
            return result

    def _exchange(self) -> Generator[bool, None, PGresult | None]:
        """Collects every answer and returns the last. Yields to wait, saying whether more is to be sent."""
        link, last, failure = self._link, None, None
        try:
            link.pipeline_sync()
            while True:
                while link.is_busy():
                    yield bool(link.flush())
                    link.consume_input()
                result = link.get_result()
                if result is None:
                    continue
                if result.status == ExecStatus.PIPELINE_SYNC:
                    break
                prepared = self._awaited.popleft() if self._awaited else None
                if result.status == ExecStatus.FATAL_ERROR:
                    failure = errors.error_from_result(result)
                    if failure.sqlstate is None or failure.sqlstate.startswith(_OUTAGES):
                        raise self._lost(first_line(failure)) from failure
                if failure and prepared:
                    self._prepared.pop(prepared, None)
                last = result
        except psycopg.OperationalError as error:
            raise self._lost(first_line(error)) from None
        if failure:
            raise failure
        return last

    def _lost(self, why: str) -> Outage:
        self.close()
        return Outage(why)
