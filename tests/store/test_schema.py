"""Migrations make the declared tables, and keep what every released version wrote."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import SQLModel

from orchestrator.store import migrations
from orchestrator.store.errors import CannotOpen
from tests.store.waiting_runs import RELEASED, finish

SCRIPTS = ScriptDirectory(str(Path(migrations.__file__).parent))


@contextmanager
def connected(database):
    url = f"sqlite:///{database}" if isinstance(database, Path) else database.replace(":", "+psycopg:", 1)
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        yield connection


def load_into_postgres(file, address, revision):
    with connected(file) as source, connected(address) as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", SCRIPTS.dir)
        command.upgrade(config, revision)
        tables = sa.MetaData()
        tables.reflect(source, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
            if rows and isinstance(rows[0].get("id"), int):
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))


def test_the_head_is_the_last_migration():
    assert SCRIPTS.get_heads() == [migrations.HEAD]


async def test_migrations_make_the_declared_tables(stores, database):
    await stores(database)
    with connected(database) as connection:
        options = {"include_name": lambda name, *_: not str(name).startswith("pgqueuer")}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), SQLModel.metadata) == []


async def test_migrations_give_partial_indexes_their_declared_conditions(stores, tmp_path):
    await stores(tmp_path / "migrated.db")
    indexes = sa.text("SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL ORDER BY name")
    with connected(tmp_path / "migrated.db") as migrated, connected(tmp_path / "declared.db") as declared:
        SQLModel.metadata.create_all(declared)
        assert migrated.execute(indexes).all() == declared.execute(indexes).all()


async def test_a_store_from_a_newer_version_is_refused(stores, database):
    await (await stores(database)).close()
    with connected(database) as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CannotOpen, match="schema 9999, from a newer Treadle"):
        await stores(database)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("revision", [script.revision for script in SCRIPTS.walk_revisions()])
async def test_the_waiting_runs_of_every_schema_finish(rigs, tmp_path, request, revision, kind):
    dump, database = RELEASED / f"{revision}.sql", tmp_path / "old.db"
    assert dump.exists(), "every schema needs a dump: run `python -m tests.store.waiting_runs`"
    with closing(sqlite3.connect(database)) as store:
        store.executescript(dump.read_text(encoding="utf-8"))
    if kind == "postgresql":
        file, database = database, request.getfixturevalue("postgres").new_database(migrated=False)
        load_into_postgres(file, database, revision)
    await finish(rigs(database))
