"""Looking into a deployment's store from outside its server."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlalchemy import bindparam, select
from sqlmodel import col

from orchestrator.store.errors import CannotOpen
from orchestrator.store.postgres import require_postgres
from orchestrator.store.sqlite import read_file
from orchestrator.store.tables import EventRow
from orchestrator.store.transaction import Tx

T = TypeVar("T")


def read_store(database: Path | str, query: Callable[[Tx], T]) -> T | None:
    """Runs a query on one snapshot, and can change nothing. None if there is no SQLite file yet."""
    if isinstance(database, Path):
        try:
            return read_file(database, query, time.time()) if database.exists() else None
        except sqlite3.Error as error:
            raise CannotOpen(
                f"{database}: cannot read the store ({error}); check `storage.database`"
            ) from None
    require_postgres()
    from orchestrator.store.postgres.store import snapshot

    with snapshot(database) as tx:
        return query(tx)


def events_since(tx: Tx, since: float) -> list[EventRow]:
    return tx.events.query(
        "since", lambda: select(EventRow).where(col(EventRow.received_at) >= bindparam("since")), since=since
    )
