"""The store for several nodes. Only this package's modules need the extra `postgres`."""

from importlib.util import find_spec

from orchestrator.store.errors import CannotOpen


def require_postgres() -> None:
    if not (find_spec("psycopg") and find_spec("pgqueuer")):
        raise CannotOpen(
            "storage.database: the PostgreSQL driver is not installed; "
            "in a clone of Treadle, run `pip install '.[postgres]'`"
        )
