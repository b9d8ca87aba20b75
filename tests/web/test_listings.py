"""The list queries, on both databases."""

import pytest
import yaml

from orchestrator.app import open_store
from orchestrator.config import load_config
from orchestrator.engine.intake import enqueue
from orchestrator.sdk import Delivery
from orchestrator.store import listings
from orchestrator.store.ids import new_id

RUNS = {
    "run_1": {"workflow": "a", "key": "Acme/API#7", "status": "completed", "ended_at": 1},
    "run_2": {"workflow": "b", "key": "Acme/API#7", "status": "failed"},
    "run_3": {"workflow": "b", "key": "100%_\\/", "status": "waiting", "parent_id": "run_2"},
    "run_4": {"workflow": "b", "subject": "acme/api#71", "status": "cancelled", "ended_at": 1},
}


@pytest.fixture
async def store(database, tmp_path):
    file = tmp_path / "orchestrator.yml"
    file.write_text(yaml.safe_dump({"storage": {"database": str(database)}}))
    store = await open_store(load_config(file))
    yield store
    await store.close()


async def test_runs_are_filtered_searched_and_counted(store):
    def fill(tx):
        for at, (name, digest) in enumerate([("a", "h1"), ("b", "h2"), ("b", "h3")]):
            tx.definitions.insert(hash=digest, workflow=name, activated_at=at, bundle="")
        for id, columns in RUNS.items():
            tx.runs.insert(id=id, state="s", definition="h2", created_at=0, updated_at=0, **columns)

    async def found(**filters):
        page = await store.read(lambda tx: listings.runs(tx, **filters))
        return "".join(run.id[-1] for run in page.items), page.next

    await store.transact(fill)
    assert await found(limit=3) == ("432", "run_2")
    assert await found(limit=1, cursor="run_2") == ("1", None)
    assert await found(workflow="b", status="failed") == ("2", None)
    assert await found(status="cancelled") == ("4", None)
    assert await found(key="Acme/API#7") == ("21", None)
    assert await found(parent="run_2") == ("3", None)
    assert await found(search="acme/api#7") == ("421", None)
    for wildcard in ("%", "_", "\\/"):
        assert await found(search=wildcard) == ("3", None)
    assert sorted(map(tuple, await store.read(listings.live_run_counts))) == [
        ("b", "failed", 1),
        ("b", "waiting", 1),
    ]
    assert await store.read(lambda tx: listings.versions(tx, "b")) == [("h3", 2, 0), ("h2", 1, 2)]


async def test_the_other_lists(store):
    def fill(tx):
        routed, waiting = (enqueue(tx, "hooks", Delivery("kind", key, b"{}")) for key in "ab")
        for name, delivery in (("one", routed), ("other", None), ("two", routed)):
            columns = {"name": name, "subject": f"a/b#{len(name)}", "delivery_id": delivery}
            tx.events.insert(id=new_id("evt"), identity=name, time=0, received_at=0, **columns)
            tx.transcripts.insert(run_id="run_1", turn="t", at=0, entry={"text": name})
            gate = {"run_id": "run_1", "life": 1, "mail_id": 1, "path": "", "opened_at": 0, "terms": {}}
            tx.gates.insert(id=new_id("gate"), key=name, status="open" if delivery else "closed", **gate)
            tx.set_fact(name, 1)
        return routed, waiting

    routed, waiting = await store.transact(fill)

    def check(tx):
        assert [event.name for event in listings.events(tx, subject="a/b#3").items] == ["two", "one"]
        assert [event.name for event in listings.events(tx, name="other").items] == ["other"]
        assert [event.name for event in listings.events_of_delivery(tx, routed)] == ["one", "two"]
        assert [listings.events_of_delivery(tx, id) for id in (waiting, "dlv_0")] == [[], None]
        assert [gate.key for gate in listings.open_gates(tx).items] == ["two", "one"]
        rest = listings.transcript(tx, "run_1", after=int(listings.transcript(tx, "run_1", limit=2).next))
        assert ([row.entry for row in rest.items], rest.next) == ([{"text": "two"}], None)
        assert listings.backlog(tx) == (2, 0)
        assert sorted(listings.old_facts(tx, "o", tx.now + 1)) == ["one", "other"]
        assert listings.old_facts(tx, "o", 1) == []

    await store.read(check)
