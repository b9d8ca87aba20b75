"""The servers that are measured, each a real process, and how to count its work in its own store."""

import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, Self

from benchmarks.load import BOT, SECRET

PROBOT = "probot@14.3.2"
_PEERS = Path(__file__).parent / "peers"
_HEAD = "apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: %s}\n"
THREE_STEPS = """
routing:
  - event: issue.assigned
    when: "{{ event.assignee == 'smithy' }}"
    action: create
    key: "{{ repo.fullName }}#{{ event.issueRef }}"
state:
  initial: new
  terminal: done
  new:
    on:
      issue.assigned:
        to: done
        steps:
          - {uses: state.var, id: one, with: {title: "{{ event.issueTitle }}"}}
          - {uses: state.var, id: two, with: {slug: "{{ steps.one.title | slug }}"}}
          - {uses: state.var, id: three, with: {done: true}}
"""


@cache
def _closed_port() -> socket.socket:
    """Stands for the forge, which no step here calls."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


class Contender:
    """`database` is a PostgreSQL URL, or empty for a SQLite file in the folder."""

    def __init__(self, folder: Path, database: str = "") -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.database = database
        self.file = folder / "store.db"

    def command(self) -> list[str]:
        raise NotImplementedError

    def __enter__(self) -> Self:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        command, log = self.command(), self.folder / "server.log"
        began = time.monotonic()
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    self.start_up_seconds = time.monotonic() - began
                    return self
            time.sleep(0.01)
        raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()}")

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def select(self, sql: str) -> list[tuple[Any, ...]]:
        if self.database:
            import psycopg

            with psycopg.connect(self.database, options="-c search_path=public,dbos") as connection:
                return connection.execute(sql).fetchall()
        with closing(sqlite3.connect(self.file, timeout=60)) as connection:
            return connection.execute(sql).fetchall()

    def completed(self) -> tuple[int, float]:
        """How many runs have, and when the last did."""
        raise NotImplementedError

    def first_step_times(self) -> list[float]:
        raise NotImplementedError

    def await_completed(self, count: int) -> float:
        while (progress := self.completed())[0] < count:
            if self.process.poll() is not None:
                raise RuntimeError((self.folder / "server.log").read_text()[-3000:])
            time.sleep(0.3)
        return progress[1]


class Treadle(Contender):
    TOKEN = "benchmark-token-0123456789"

    def __init__(self, folder: Path, database: str = "", **workflows: str) -> None:
        super().__init__(folder, database)
        self._after_run = ""
        (folder / "workflows").mkdir(exist_ok=True)
        for name, text in (workflows or {"three": THREE_STEPS}).items():
            (folder / "workflows" / f"{name}.yml").write_text(_HEAD % name + text)
        (folder / "orchestrator.yml").write_text(
            f"storage: {{database: '{database or self.file}'}}\n"
            f"auth: {{tokens: {{bench: {{token: {{literal: {self.TOKEN}}}, roles: [operator]}}}}}}\n"
            "connectors:\n  github:\n    provider: github\n"
            f"    url: http://127.0.0.1:{_closed_port().getsockname()[1]}\n"
            f"    webhookSecret: {{literal: {SECRET}}}\n"
            f"    actors: {{smithy: {{username: {BOT}, token: {{literal: unused-token}}}}}}\n"
        )

    def command(self) -> list[str]:
        treadle = str(Path(sys.executable).with_name("treadle"))
        return [treadle, "serve", "--config", "orchestrator.yml", "--port", str(self.port)]

    def counting_from_now(self) -> Self:
        """Leaves the runs already stored out of `completed`."""
        [(self._after_run,)] = self.select("SELECT max(id) FROM runs")
        return self

    def completed(self) -> tuple[int, float]:
        counted = f"id > '{self._after_run}' AND status = 'completed'"
        return self.select(f"SELECT count(*), max(ended_at) FROM runs WHERE {counted}")[0]

    def first_step_times(self) -> list[float]:
        return [at for (at,) in self.select("SELECT started_at FROM steps WHERE step_id = 'one' ORDER BY 1")]


class Dbos(Contender):
    def __init__(self, folder: Path, database: str = "", mode: str = "queue") -> None:
        super().__init__(folder, database)
        self.mode = mode
        if not database:
            self.select("PRAGMA journal_mode = WAL")

    def command(self) -> list[str]:
        database = self.database or f"sqlite:///{self.file}"
        return [sys.executable, str(_PEERS / "dbos_server.py"), str(self.port), database, SECRET, self.mode]

    def completed(self) -> tuple[int, float]:
        count, last = self.select(
            "SELECT count(*), max(updated_at) FROM workflow_status WHERE status = 'SUCCESS'"
        )[0]
        return count, (last or 0) / 1000

    def first_step_times(self) -> list[float]:
        first = "SELECT started_at_epoch_ms FROM operation_outputs WHERE function_id = 1 ORDER BY 1"
        # Its times are rounded down to a millisecond, which can only favour it.
        return [at / 1000 for (at,) in self.select(first)]


class Probot(Contender):
    def command(self) -> list[str]:
        subprocess.run(["npm", "install", "--silent", "--prefix", str(self.folder), PROBOT], check=True)
        return ["node", str(shutil.copy(_PEERS / "probot_server.mjs", self.folder)), str(self.port), SECRET]
