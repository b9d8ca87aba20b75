import asyncio
import subprocess
import sys

import pytest

from orchestrator.sdk import Refused, Repo, Transient
from tests.support.local_forge import REPO, Scene

KILLED_BEFORE_HANDING_OVER = """
import asyncio, os, pathlib, signal, sys
from tests.support.local_forge import REPO, Scene

async def die(self, delivery):
    os.kill(os.getpid(), signal.SIGKILL)

async def main():
    Scene._deliver = die
    scene = Scene(pathlib.Path(sys.argv[1]))
    await scene.connector.person(silent=True).open_pull(REPO, "Fix", files={"a": "1"})
    await scene.dana.comment(REPO, 1, "Last words")

asyncio.run(main())
"""
DEED = b'{"do": "open", "repo": "acme/demo", "title": "Posted"}'


@pytest.fixture
async def start(tmp_path):
    scenes = []

    async def start(beside=False):
        if scenes and not beside:
            await scenes[-1].connector.close()
        scenes.append(Scene(tmp_path / "forge"))
        return scenes[-1]

    yield start
    for scene in scenes:
        await scene.connector.close()


async def test_a_kill_loses_neither_a_deed_nor_its_webhook(start, tmp_path, pytestconfig):
    command = [sys.executable, "-c", KILLED_BEFORE_HANDING_OVER, tmp_path / "forge"]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == -9
    scene = await start()
    await scene.connector.recover(0)
    assert (
        [event.fields["commentBody"] for event in await scene.events()] == scene.comments() == ["Last words"]
    )
    await scene.dana.merge(REPO, 1)
    scene = await start()
    await scene.connector.recover(0)
    assert (scene.deliveries, scene.connector.files(REPO)) == ([], {"a": b"1"})


async def test_everything_survives_restarts_and_compaction(start, tmp_path):
    scene = await start()
    step = await scene.issue_step()
    scene.connector.set_access("dana", "triage", REPO)
    await step.perform("issue.comment", body="Hello")
    for number in range(10):
        await scene.dana.edit(REPO, 1, title=f"Title {number}")
    delivery = scene.connector.accept(scene.connector.sign("", DEED))
    events = await scene.connector.events(delivery, frozenset())
    before = scene.connector.items(REPO), scene.connector.effects()
    journal = tmp_path / "forge/forge.jsonl"
    size = journal.stat().st_size
    for _ in range(2):
        scene = await start()
        assert await scene.connector.events(delivery, frozenset()) == events
        assert (scene.connector.items(REPO), scene.connector.effects()) == before
        assert await scene.forge.access(Repo("acme", "demo"), "dana") == "triage"
    assert journal.stat().st_size < size / 2
    assert await scene.dana.comment(REPO, 1, "Again") == "2"


async def test_a_write_appends_no_more_as_history_grows(start, tmp_path):
    scene, sizes = await start(), []
    await scene.dana.open_issue(REPO, "Busy")
    for _ in range(60):
        await scene.dana.comment(REPO, 1, "Hello")
        sizes.append((tmp_path / "forge/forge.jsonl").stat().st_size)
    assert sizes[59] - sizes[58] == sizes[11] - sizes[10] > 0


async def test_a_torn_last_line_is_dropped_and_other_damage_is_named(start, tmp_path):
    await (await start()).dana.open_issue(REPO, "Kept")
    journal = tmp_path / "forge/forge.jsonl"
    with journal.open("ab") as file:
        file.write(b'[["Item",{"repo"')
    await (await start()).dana.open_issue(REPO, "Next")
    assert [item["title"] for item in (await start()).connector.items(REPO)] == ["Kept", "Next"]
    journal.write_bytes(b"?" + journal.read_bytes())
    with pytest.raises(Refused, match=r"forge\.jsonl is damaged"):
        (await start()).connector.repos()


async def test_a_crash_between_git_and_the_journal_leaves_a_usable_repository(start, tmp_path):
    scene = await start()
    await scene.dana.open_issue(REPO, "One")
    journal = tmp_path / "forge/forge.jsonl"
    recorded = journal.read_bytes()
    await scene.dana.push(REPO, {"a": "1"})
    journal.write_bytes(recorded)
    scene = await start()
    await scene.dana.push(REPO, {"b": "2"})
    assert scene.connector.files(REPO) == {"b": b"2"}


async def test_webhooks_wait_in_order_while_the_store_is_down(start):
    scene = await start()
    scene.store_is_down = True
    for title in ("One", "Two"):
        with pytest.raises(Transient, match="the store is down"):
            await scene.dana.open_issue(REPO, title)
    scene.store_is_down = False
    await scene.connector.recover(0)
    assert [event.fields["issueTitle"] for event in await scene.events()] == ["One", "Two"]


async def test_a_second_opener_can_sign_and_read_but_not_write(start, tmp_path):
    server = await start()
    await server.dana.open_issue(REPO, "One")
    other = await start(beside=True)
    assert server.connector.accept(other.connector.sign("", DEED)).kind == "deed"
    assert (tmp_path / "forge/webhook-secret").stat().st_mode & 0o077 == 0
    with pytest.raises(Refused, match="another process has the local forge"):
        await other.dana.open_issue(REPO, "Two")
    assert [item["title"] for item in other.connector.items(REPO)] == ["One"]


async def test_a_server_announces_a_push_without_being_asked(start):
    scene = await start()
    await scene.connector.person(silent=True).push(REPO, {"a": "1"})
    bare = (await scene.forge.git_remote(Repo("acme", "demo"))).url
    subprocess.run(["git", "-C", bare, "push", "-q", bare, "main:refs/tags/v1"], check=True)
    async with asyncio.timeout(30):
        while not scene.deliveries:
            await asyncio.sleep(0.05)
    assert [event.name for event in await scene.events()] == ["tag.pushed"]
