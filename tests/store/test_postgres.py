"""What only PostgreSQL can do to a node: refuse it, stall it, or leave a commit in doubt."""

import asyncio
import itertools
import secrets
import sys

import psycopg
import pytest

from orchestrator.store.errors import CannotOpen, StoreDown
from orchestrator.store.postgres.store import _TAKE_TURN
from orchestrator.store.postgres.wire import Outage
from tests.support.rig import OPERATOR
from tests.support.workflow_text import on_start, say

ON_SIGNAL = """
state:
  initial: open
  open:
    on:
      start: {steps: []}
      signal:go: {steps: [{uses: test.do, with: {say: "{{ event.n }}"}}]}
"""


@pytest.fixture
def address(postgres):
    with postgres.database() as address:
        yield address


@pytest.mark.parametrize(
    ("login", "database", "problem"),
    [
        ("treadle:hunter2secret", "absent", 'database "absent" does not exist'),
        ("nobody:hunter2secret", "postgres", 'role "nobody" does not exist'),
        ("treadle:hunter/2secret", "postgres", "percent-encoded"),
        ("treadle:hunter@2secret", "postgres", "percent-encoded"),
        ("treadle:hunter%zz2secret", "postgres", "percent-encoded"),
    ],
)
async def test_a_bad_address_is_explained_without_its_password(stores, postgres, login, database, problem):
    with pytest.raises(CannotOpen, match=problem) as refusal:
        await stores(f"postgresql://{login}@127.0.0.1:{postgres.port}/{database}")
    assert "hunter" not in str(refusal.value)
    assert "2secret" not in str(refusal.value)


async def test_a_missing_driver_is_named(stores, address, monkeypatch):
    monkeypatch.setitem(sys.modules, "pgqueuer", None)
    with pytest.raises(CannotOpen, match=r"pip install '\.\[postgres\]'"):
        await stores(address)


async def test_a_node_frozen_with_the_lock_holds_up_neither_the_others_nor_their_loops(stores, postgres):
    with postgres.database() as address, psycopg.connect(address, autocommit=True) as frozen:
        store = await stores(address)
        # Stopped before the end of its message, where the server's own time-out does not run.
        frozen.execute("SET idle_in_transaction_session_timeout = '1s'")
        frozen.pgconn.enter_pipeline_mode()
        for statement in ("BEGIN", _TAKE_TURN):
            frozen.pgconn.send_query_params(statement.encode(), None)
        frozen.pgconn.send_flush_request()
        frozen.pgconn.flush()
        while not postgres.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted"):
            await asyncio.sleep(0.01)

        write = store.transact(lambda tx: tx.set_fact("mine", 1))
        assert await store.read(lambda tx: tx.fact("mine")) is None
        assert not write.done()
        await write
        assert await store.read(lambda tx: tx.fact("mine")) == 1
        frozen.close()


async def test_connections_cut_while_unused_cost_no_request(stores, postgres, address):
    store = await stores(address)
    await store.read(lambda tx: None)
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    postgres.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}", address)
    await store.transact(lambda tx: tx.set_fact("mine", 1))
    assert await store.read(lambda tx: tx.fact("mine")) == 1


async def test_a_value_too_long_to_index_is_its_units_fault_and_no_outage(stores, address):
    store = await stores(address)
    units = [lambda tx: tx.set_fact(secrets.token_hex(5000), 1), lambda tx: tx.set_fact("short", 1)]
    long, short = await asyncio.gather(*map(store.transact, units), return_exceptions=True)
    assert isinstance(long, psycopg.errors.ProgramLimitExceeded)
    assert short is None


@pytest.mark.parametrize("landed", [True, False])
async def test_commits_in_doubt_lose_and_double_nothing(rigs, address, monkeypatch, landed):
    monkeypatch.setattr("orchestrator.engine.core._PAUSE_WHILE_DOWN", 0.01)
    monkeypatch.setattr("orchestrator.store.postgres.scheduler._PAUSE_WHILE_DOWN", 0.01)
    rig = rigs(address)
    count = "{uses: state.var, with: {n: '{{ vars.n | default(0) + 1 }}'}}"
    await rig.boot(flow=ON_SIGNAL.replace('{uses: test.do, with: {say: "{{ event.n }}"}}', count))
    run_id, store, commits = await rig.start("flow"), rig.app.store, itertools.count()
    commit, sent = store._commit, 0

    async def commit_in_doubt():
        if next(commits) % 7 not in (2, 5):
            return await commit()
        if landed:
            await commit()
        store._wire.close()
        raise Outage("the answer was lost")

    monkeypatch.setattr(store, "_commit", commit_in_doubt)
    for _ in range(15):
        try:
            await rig.control.signal(run_id, "go", {}, OPERATOR)
            sent += 1
        except StoreDown:
            sent += landed
    await asyncio.wait_for(store.scheduler.idle(), 60)
    monkeypatch.setattr(store, "_commit", commit)
    assert (await rig.run())["vars"] == {"n": sent}


async def test_a_run_with_a_workspace_goes_back_to_its_node(rigs, address):
    home, other = rigs(address), rigs(address)
    for node in (home, other):
        await node.boot(flow=ON_SIGNAL)
    run_id = await other.start("flow")
    await home.app.engine.ledger.remember(run_id, 1, "workspace", {})
    for n in range(10):
        await other.signal(run_id, "go", n=n)
    assert (home.calls, other.calls) == ([str(n) for n in range(10)], [])


async def test_a_full_node_leaves_runs_to_another_and_a_stopping_one_hands_its_own_over(rigs, address):
    first, second = rigs(address), rigs(address)
    await first.boot("limits: {concurrentRuns: 1}", flow=on_start(say("a")))
    first.hold("a")
    await first.control.start("flow", {}, OPERATOR)
    await first.until(lambda: first.calls)
    await second.boot(flow=on_start(say("a")))
    for _ in range(3):
        await first.control.start("flow", {}, OPERATOR)
    await second.until(lambda: len(second.calls) == 3)

    await first.app.stop(grace=0)
    held_by = "SELECT FROM pgqueuer WHERE queue_manager_id = $1"
    _, node = first.app.store.scheduler.holdings()
    assert await second.query(lambda tx: tx.connection.query(held_by, [node])) == []
    await second.settle()
    assert len(await second.runs(status="completed")) == 4


async def test_the_queue_keeps_nothing_of_finished_work(rigs, postgres, address):
    rig = rigs(address)
    await rig.boot(flow=on_start(say("a"), "{uses: sleep, with: {duration: 1d}}"))
    for _ in range(10):
        rig.now += 1
        await rig.start("flow")
    await rig.app.stop()
    counts = (
        "SELECT (SELECT count(*) FROM pgqueuer_log), (SELECT count(*) FROM claims), count(*) FROM pgqueuer"
    )
    assert postgres.sql(counts, address) == [(0, 1, 1)]
