"""Copying a whole store. A backup of either kind of store is a SQLite store."""

import fcntl
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Table, bindparam, func, insert, literal_column, select, tuple_
from sqlmodel import SQLModel

from orchestrator.store.base import Store
from orchestrator.store.errors import CannotOpen
from orchestrator.store.rows import Statement
from orchestrator.store.sqlite import SqliteStore, connect_read_only, lock_file, read_file
from orchestrator.store.tables import Serial
from orchestrator.store.transaction import Tx

# Claims belong to one database's queue, and are made afresh from the other tables.
_TABLES = [table for table in SQLModel.metadata.sorted_tables if table.name != "claims"]
_ROWS_AT_A_TIME = {"blobs": 4, "deliveries": 20, "steps": 100}


async def back_up(database: Path | str, file: Path) -> None:
    """Writes the store as it stood at one instant, holding up no server. The file is whole or absent."""
    if file.exists():
        raise CannotOpen(f"{file}: it already exists; choose another name")
    if not file.parent.is_dir():
        raise CannotOpen(f"{file.parent}: there is no such folder; make it first")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, "draft")
        if isinstance(database, Path):
            _copy_file(database, draft)
        else:
            await _copy_postgres(database, draft)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)


async def restore(file: Path, store: Store, scratch: Path) -> int:
    """Loads a backup or a SQLite store into an unused store, all or nothing. Counts the live runs."""
    scratch.mkdir(parents=True, exist_ok=True)
    with _unused(file), tempfile.TemporaryDirectory(dir=scratch) as folder:
        # A copy is brought to the current schema, so that the original stays as it was.
        copy = Path(folder, "copy")
        _copy_file(file, copy)
        await SqliteStore(copy, store.clock).close()
        return await store.transact(lambda tx: read_file(copy, lambda source: _load(source, tx), tx.now))


def _load(source: Tx, target: Tx) -> int:
    if target.runs.first() or target.events.first() or target.deliveries.first():
        raise CannotOpen("storage.database: that store already has runs or events; name an empty one")
    for table in _TABLES:
        target.connection.execute(Statement(table.delete(), target.connection.dialect).sql, ())
        _copy_table(table, source, target)
    for mailbox in target.mailboxes_with_work():
        target.wake(mailbox)
    return target.runs.count(ended_at=None)


def _copy_table(table: Table, source: Tx, target: Tx) -> None:
    names, keys = table.columns.keys(), list(table.primary_key)
    values: dict[str, Any] = {name: bindparam(name) for name in names}
    write = Statement(insert(table).inline().values(values), target.connection.dialect)
    page = select(table).order_by(*keys).limit(literal_column(str(_ROWS_AT_A_TIME.get(table.name, 500))))
    later = page.where(tuple_(*keys) > tuple_(*(bindparam(key.name) for key in keys)))
    first, following = (Statement(each, source.connection.dialect) for each in (page, later))
    row: dict[str, Any] = {}
    while rows := source.connection.query((read := following if row else first).sql, read.bind(row)):
        for stored in rows:
            row = dict(zip(names, stored, strict=True))
            target.connection.execute(write.sql, write.bind(row))
        # Waits for the page to be taken, so that no more than one is ever in memory.
        target.connection.query("SELECT 1", ())
    if row and keys[0].type is Serial and target.connection.dialect.name == "postgresql":
        target.select(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), row["id"])))


def _copy_file(source: Path, target: Path) -> None:
    if not source.is_file():
        raise CannotOpen(f"{source}: there is no such file; check the name")
    target.touch(0o600)
    try:
        with closing(connect_read_only(source)) as driver:
            driver.execute("SELECT 1 FROM alembic_version, runs, mail LIMIT 0")
            driver.execute("VACUUM INTO CAST(? AS TEXT)", [bytes(target.absolute())])
    except sqlite3.Error as error:
        raise CannotOpen(
            f"{source}: cannot copy it ({error}); check that it is a Treadle store and that the disk has room"
        ) from None


async def _copy_postgres(address: str, file: Path) -> None:
    from orchestrator.store.postgres.store import snapshot

    copy = SqliteStore(file, lambda: 0)
    try:
        with snapshot(address) as source:
            await copy.transact(lambda tx: _load(source, tx))
    finally:
        await copy.close()
    # A file in write-ahead mode cannot be read from a read-only disk.
    with closing(sqlite3.connect(file)) as driver:
        driver.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def _unused(file: Path) -> Iterator[None]:
    """What a running server recorded after the copy would be lost, and its runs would go on twice."""
    if not lock_file(file).exists():
        yield
        return
    with lock_file(file).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotOpen(
                f"{file}: this store is in use; stop its server, and set `storage.database` to the new one"
            ) from None
        yield
