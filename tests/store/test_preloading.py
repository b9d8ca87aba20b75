"""Fetching rows ahead never changes an answer, whatever is written in between."""

import random

import pytest

RUNS = "abc"
STATUSES = ("queued", "queued", "done")


class Undo(Exception):
    pass


def add(tx, chance):
    values = {"run_id": chance.choice(RUNS), "status": chance.choice(STATUSES)}
    tx.mail.insert(life=1, event_id="e", name=chance.choice("xy"), queued_at=0, **values)


def play(tx, seed, preloading):
    """The answers to a random mix of reads and writes."""
    chance, answers = random.Random(seed), []
    for _ in range(5):
        add(tx, chance)
    if preloading:
        assert tx.mail.preload("run_id", RUNS, status="queued") or not tx.mail.count(status="queued")
    for _ in range(6):
        row = chance.choice(tx.mail.all())
        change = chance.choice(
            [{"status": chance.choice(STATUSES)}, {"run_id": chance.choice(RUNS)}, {"life": 2}]
        )
        match = chance.choice([{"id": row.id}, {"run_id": row.run_id}, {"name": row.name}])
        match chance.randrange(8):
            case 0:
                add(tx, chance)
            case 1:
                tx.mail.update(row, **change)
            case 2:
                tx.mail.update_where(match, **change)
            case 3:
                tx.mail.delete(**match)
                add(tx, chance)
            case _:
                wanted = {"run_id": chance.choice(RUNS), "status": chance.choice(STATUSES)}
                wanted |= chance.choice([{}, {"name": "x"}])
                found = chance.choice([tx.mail.all, tx.mail.first, tx.mail.last])(**wanted)
                rows = found if isinstance(found, list) else [found] if found else []
                answers.append([vars(each) for each in rows])
    raise Undo(answers)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
async def test_a_preload_changes_no_answer(stores, database):
    store = await stores(database)

    async def answers(seed, preloading):
        with pytest.raises(Undo) as undone:
            await store.transact(lambda tx: play(tx, seed, preloading))
        return undone.value.args[0]

    for seed in range(500):
        assert await answers(seed, True) == await answers(seed, False), seed


async def test_a_long_mailbox_is_not_fetched_ahead(stores, database):
    store, chance = await stores(database), random.Random(0)
    await store.transact(lambda tx: [add(tx, chance) for _ in range(1000)])
    assert await store.transact(lambda tx: tx.mail.preload("run_id", RUNS, status="queued")) == []
