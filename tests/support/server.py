"""The real `treadle serve`, as a process of its own.

    with Server(tmp_path, workflows={"greeter": GREETER}) as server:
        server.assign()
        run = until(lambda: server.runs(status="completed"))[0]

Every call blocks. An async test that also runs a stand-in calls through `asyncio.to_thread`.
"""

import hashlib
import hmac
import http.client
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import yaml

from tests.support.workflow_text import HEAD

ROOT = Path(__file__).resolve().parents[2]
TREADLE = [sys.executable, "-m", "orchestrator.cli"]
HOOK_SECRET = "the-secret-of-the-hooks"
CONNECTORS = {
    "local": {"provider": "local"},
    "hooks": {"provider": "webhook", "webhookSecret": {"literal": HOOK_SECRET}},
}
PATIENCE = 90


def until(condition, seconds=PATIENCE, explain=str):
    """The condition's first true value."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds}s\n{explain()}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def environment(extra=None):
    # Without cached bytecode, each of many starts would compile the whole package.
    unset = ("ORCHESTRATOR_CONFIG", "TREADLE_URL", "TREADLE_TOKEN", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if name not in unset} | (extra or {})


def treadle(*words, cwd, env=None, stdin=""):
    """Runs a command to its end, and holds it to printing no traceback."""
    done = subprocess.run(
        [*TREADLE, *map(str, words)],
        cwd=cwd,
        env=environment(env),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Server:
    def __init__(self, folder, config=None, workflows=None, env=None, port=0):
        """Serves `folder/config/orchestrator.yml`, with its store in `folder/data`.

        `config` is that file, as a dict or as text. Left out, a file that is there stays, and otherwise it
        has CONNECTORS. `workflows` maps names to the text of their files.
        """
        self.folder, self.env, self.port = Path(folder), env or {}, port
        self.config_file = self.folder / "config" / "orchestrator.yml"
        self.data = self.folder / "data"
        self.process, self.token = None, ""
        self._name = f"server-{uuid.uuid4().hex[:8]}"
        (self.folder / "config" / "workflows").mkdir(parents=True, exist_ok=True)
        if config is not None or not self.config_file.exists():
            self.configure({"connectors": CONNECTORS} if config is None else config)
        for name, text in (workflows or {}).items():
            self.write_workflow(name, text)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def configure(self, config):
        text = textwrap.dedent(config) if isinstance(config, str) else yaml.safe_dump(config)
        self.config_file.write_text(text)

    def write_workflow(self, name, text):
        """Text with no `kind:` is given the head of a workflow of this name."""
        text = textwrap.dedent(text)
        if not re.search("^kind:", text, re.MULTILINE):
            text = HEAD % name + text
        draft = self.folder / f"{self._name}.draft"
        draft.write_text(text)
        draft.replace(self.config_file.parent / "workflows" / f"{name}.yml")

    def start(self):
        """Returns once it answers. After the first start it keeps its port."""
        seen = len(self.log)
        with self._file("log").open("ab") as log, self._file("out").open("ab") as out:
            self.process = subprocess.Popen(
                [*TREADLE, "serve", "--port", str(self.port)],
                cwd=self.folder,
                env=environment(self.env),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
            )

        def listening():
            assert self.process.poll() is None, (
                f"the server ended with {self.process.returncode}:\n{self.log}"
            )
            return re.search(r"listening on http://127\.0\.0\.1:(\d+)", self.log[seen:])

        try:
            self.port = int(self.until(listening)[1])
        except BaseException:
            self.kill()
            raise
        self.token = json.loads((self.data / "server.json").read_text())["token"]
        return self

    def kill(self):
        """kill -9."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE)

    def restart(self):
        self.kill()
        return self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """Standard error, of every start so far."""
        return self._text("log")

    @property
    def printed(self):
        """Standard output, of every start so far."""
        return self._text("out")

    def until(self, condition, seconds=PATIENCE):
        return until(condition, seconds, lambda: self.log[-5000:])

    def request(self, method, path, body=None, headers=None):
        """With no login but what `headers` has. It follows no redirect."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def api(self, method, path, body=None, token=None):
        """A call below /api/v1, as an admin unless a token is given."""
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": "application/json"}
        return self.request(method, f"/api/v1{path}", None if body is None else json.dumps(body), headers)

    def get(self, path, **query):
        return _succeeded(self.api("GET", f"{path}?{urlencode(query)}" if query else path))

    def post(self, path, body=None, token=None):
        return _succeeded(self.api("POST", path, body, token))

    def runs(self, **filters):
        return self.get("/runs", **{"limit": 500} | filters)["items"]

    def timeline(self, run_id):
        return self.get(f"/runs/{run_id}/timeline")["items"]

    def start_run(self, workflow, **inputs):
        return self.post(f"/workflows/{workflow}/start", {"inputs": inputs})["id"]

    def wait_for_run(self, run_id, status):
        return self.until(lambda: (run := self.get(f"/runs/{run_id}"))["status"] == status and run)

    def hook(self, name, payload, key=None):
        """Posts the event `webhook:NAME` to the `hooks` connector. The same `key` makes a duplicate."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = hmac.new(HOOK_SECRET.encode(), body, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "Idempotency-Key": key or uuid.uuid4().hex}
        return self.request("POST", f"/webhooks/hooks/{name}", body, headers)

    def deed(self, **deed):
        """Has a person do something on the `local` forge, as a file for `treadle send` would say it."""
        from connectors.local import LocalConnector
        from orchestrator.sdk import ConnectorHost

        host = ConnectorHost(None, self.data / "connectors" / "local")
        webhook = LocalConnector("local", LocalConnector.Settings(), host).sign("", json.dumps(deed).encode())
        return _succeeded(self.request("POST", "/webhooks/local", webhook.body, dict(webhook.headers)))

    def assign(self, title="Say hello", repo="acme/demo"):
        return self.deed(do="assign", repo=repo, title=title, to="smithy")

    def treadle(self, *words, **options):
        """Runs a command in the server's folder, where it finds the server by itself."""
        return treadle(*words, **{"cwd": self.folder} | options)

    def sql(self, statement, *values):
        """Reads the SQLite store."""
        with closing(sqlite3.connect(f"{(self.data / 'treadle.db').as_uri()}?mode=ro", uri=True)) as store:
            return store.execute(statement, values).fetchall()

    def _file(self, kind):
        return self.folder / f"{self._name}.{kind}"

    def _text(self, kind):
        return self._file(kind).read_text(errors="replace") if self._file(kind).exists() else ""


def _succeeded(answer):
    assert answer.status < 300, answer.text
    return answer.json
