"""A real PostgreSQL on loopback, in a folder of its own."""

import asyncio
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import psycopg
import pytest

from orchestrator.store.postgres.store import PostgresStore
from tests.support.needs import need


def programs():
    """The folder that holds initdb, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


class Postgres:
    """`with Postgres() as server: address = server.new_database()`. It needs no event loop."""

    def __init__(self, fsync=True, password=None):
        self._fsync = fsync
        self._password = password
        self._numbers = itertools.count()
        self._process = None
        # PostgreSQL refuses to run as root.
        account = pwd.getpwnam("postgres") if os.geteuid() == 0 and programs() else None
        self._as = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if account else {}

    def __enter__(self):
        need(programs(), "PostgreSQL is not installed")
        # Not pytest's folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="treadle-postgres-"))
        if self._as:
            os.chown(self.folder, self._as["user"], self._as["group"])
        login = ["--auth=trust"]
        if self._password:
            (self.folder / "password").write_text(self._password)
            (self.folder / "password").chmod(0o644)
            login = ["--auth=scram-sha-256", "--pwfile=password"]
        options = ["--username=treadle", "--encoding=UTF8", "--locale=C", "--no-sync", *login]
        subprocess.run(
            [programs() / "initdb", *options, "data"],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self._as,
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        if not self._fsync:
            settings |= {"fsync": "off", "full_page_writes": "off"}
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [
                    programs() / "postgres",
                    "-D",
                    "data",
                    *(f"--{key}={value}" for key, value in settings.items()),
                ],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **self._as,
            )
        while True:
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                assert self._process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self, crash=False):
        """After a crash, the next start replays the write-ahead log."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def address(self, database):
        login = f"treadle:{self._password}" if self._password else "treadle"
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}?sslmode=disable&gssencmode=disable"

    def sql(self, statement, address=None):
        with psycopg.connect(address or self.address("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, migrated=True):
        """The address of an empty store."""
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {self._template if migrated else 'template0'}")
        return self.address(name)

    @contextmanager
    def database(self, migrated=True):
        address = self.new_database(migrated)
        yield address
        self.sql(f"DROP DATABASE {psycopg.conninfo.conninfo_to_dict(address)['dbname']} WITH (FORCE)")

    @cached_property
    def _template(self):
        async def migrate():
            await (await PostgresStore.open(self.address("migrated"), time.time, self.folder, 20)).close()

        self.sql("CREATE DATABASE migrated")
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, migrate()).result()
        return "migrated"


@pytest.fixture(scope="session")
def postgres():
    """Shared by tests that neither stop it nor time it."""
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """A value for `storage.database`, of each kind."""
    if request.param == "sqlite":
        yield tmp_path / "treadle.db"
    else:
        with request.getfixturevalue("postgres").database() as address:
            yield address
