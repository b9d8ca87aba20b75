"""The default store: one file, one server, and an fsync for every commit."""

import asyncio
import fcntl
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Dialect, StaticPool, create_engine
from sqlalchemy.dialects.sqlite import dialect as sqlite_dialect
from sqlalchemy.exc import DBAPIError

from orchestrator.store.base import Store
from orchestrator.store.errors import CannotOpen
from orchestrator.store.migrations import migrate
from orchestrator.store.scheduler import LocalScheduler
from orchestrator.store.text import storable
from orchestrator.store.transaction import Tx

T = TypeVar("T")


class _Connection:
    dialect: Dialect = sqlite_dialect()

    def __init__(self, driver: sqlite3.Connection) -> None:
        self._cursor = driver.cursor()

    def execute(self, sql: str, parameters: Sequence[Any]) -> None:
        try:
            self._cursor.execute(sql, parameters)
        except UnicodeEncodeError:
            self._cursor.execute(sql, storable(parameters))

    def query(self, sql: str, parameters: Sequence[Any]) -> Sequence[Sequence[Any]]:
        self.execute(sql, parameters)
        return self._cursor.fetchall()

    def roll_back_to(self, savepoint: str) -> None:
        self._cursor.execute(f"ROLLBACK TO SAVEPOINT {savepoint}")


class SqliteStore(Store):
    """With no path it lives in memory, for scenarios and dry runs."""

    outages = (sqlite3.OperationalError,)

    def __init__(self, path: Path | None, clock: Callable[[], float]) -> None:
        super().__init__(clock)
        self.scheduler = LocalScheduler(clock)
        self._path = path
        self._changes_before = 0
        self._committer = ThreadPoolExecutor(1, "commit")
        self._driver = _connect(":memory:") if path is None else self._open(path)
        if path is None:
            _empty_store().backup(self._driver)
        self._connection = _Connection(self._driver)
        self.blank = Tx(self._connection, 0)

    async def read(self, query: Callable[[Tx], T]) -> T:
        if self._path is None:
            return await self.transact(query)
        return await asyncio.to_thread(read_file, self._path, query, self.clock())

    async def close(self) -> None:
        await super().close()
        self._committer.shutdown()
        self._driver.close()
        if self._path is not None:
            self._lock.close()

    def _open(self, path: Path) -> sqlite3.Connection:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            self._lock = lock_file(path).open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            driver = _connect(path)
            driver.execute("PRAGMA journal_mode = WAL")
            driver.execute("PRAGMA synchronous = FULL")
            driver.execute("PRAGMA wal_autocheckpoint = 4000")
            driver.execute("PRAGMA cache_size = -16000")
            _migrate(driver)
        except BlockingIOError:
            raise CannotOpen(
                f"{path}: another server is using this store; stop it, or use PostgreSQL"
            ) from None
        except (OSError, sqlite3.Error, DBAPIError) as error:
            raise CannotOpen(f"{path}: cannot open the store ({error}); check `storage.database`") from None
        return driver

    async def _begin(self) -> _Connection:
        self._driver.execute("BEGIN IMMEDIATE")
        self._changes_before = self._driver.total_changes
        return self._connection

    async def _commit(self) -> None:
        if self._path is None or self._driver.total_changes == self._changes_before:
            self._driver.commit()
        else:
            await asyncio.get_running_loop().run_in_executor(self._committer, self._driver.commit)

    async def _roll_back(self) -> None:
        self._driver.rollback()


def read_file(path: Path, query: Callable[[Tx], T], now: float) -> T:
    """Runs a query on a store's file, whether or not a server has it open."""
    with closing(connect_read_only(path)) as driver:
        driver.execute("BEGIN")
        return query(Tx(_Connection(driver), now))


def connect_read_only(path: Path) -> sqlite3.Connection:
    return _connect(f"{path.resolve().as_uri()}?mode=ro")


def lock_file(path: Path) -> Path:
    """Held by the server that uses the store."""
    return path.with_name(f"{path.name}.lock")


def _connect(target: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(
        target, isolation_level=None, check_same_thread=False, cached_statements=512, uri=True
    )


def _migrate(driver: sqlite3.Connection) -> None:
    with create_engine("sqlite://", creator=lambda: driver, poolclass=StaticPool).begin() as connection:
        # Without it each statement commits alone, and a crash would leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        migrate(connection)


@cache
def _empty_store() -> sqlite3.Connection:
    """Migrated once and then copied, since a test run opens hundreds."""
    driver = _connect(":memory:")
    _migrate(driver)
    return driver
