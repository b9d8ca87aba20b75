"""The engine's speed. Each function measures one row of the manual's table, and its peer beside it."""

import itertools
import statistics
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import orjson

from benchmarks import big_store
from benchmarks.contenders import THREE_STEPS, Contender, Dbos, Probot, Treadle
from benchmarks.figures import Figure
from benchmarks.load import percentile, send, webhook
from tests.support.postgres import Postgres

T = TypeVar("T")

_ROUNDS = 5
_WARM_UP = 200
_TREADLE_RUNS = 10_000
_DBOS_RUNS = 1_000
_issue_numbers = itertools.count(1)
_LOOP = """
inputs: {size: {type: integer}}
on:
  start:
    steps:
      - uses: foreach
        with: {items: "{{ range(inputs.size) | list }}"}
        steps: [%s]
"""
_BODIES = {
    "foreach": "{uses: state.var, id: last, with: {last: '{{ item }}'}}",
    "foreach that parks in each iteration": "{uses: sleep, with: {duration: 1ms}}",
}


class Throughput(NamedTuple):
    runs_a_second: float
    acknowledgement_p99_ms: float
    megabytes: float
    start_up_seconds: float


def throughput(contender: Contender) -> Throughput:
    """From the first request to the last completion."""
    runs = _DBOS_RUNS if isinstance(contender, Dbos) else _TREADLE_RUNS
    requests = [webhook(next(_issue_numbers)) for _ in range(_WARM_UP + runs)]
    with contender as server:
        send(server.port, requests[:_WARM_UP])
        server.await_completed(_WARM_UP)
        sent = send(server.port, requests[_WARM_UP:])
        seconds = server.await_completed(len(requests)) - sent.began_at
        p99 = percentile(sent.latencies, 0.99) * 1000
        return Throughput(runs / seconds, p99, server.peak_megabytes(), server.start_up_seconds)


def in_turns(measure: Callable[[Contender], T], *contenders: Callable[[int], Contender]) -> list[list[T]]:
    """Each one's rounds. They take turns, so that a slow minute of the machine falls on all."""
    rounds = [[measure(make(turn)) for make in contenders] for turn in range(_ROUNDS)]
    return [list(own) for own in zip(*rounds, strict=True)]


def median_throughputs(*contenders: Callable[[int], Contender]) -> Iterator[Throughput]:
    for rounds in in_turns(throughput, *contenders):
        yield Throughput(*map(statistics.median, zip(*rounds, strict=True)))


def sqlite(folder: Path) -> Iterator[Figure]:
    ours, peer = median_throughputs(
        lambda turn: Treadle(folder / f"treadle-{turn}"), lambda turn: Dbos(folder / f"dbos-{turn}")
    )
    yield Figure("Runs a second, SQLite", ours.runs_a_second, "DBOS", peer.runs_a_second, at_least=12)
    yield Figure(
        "Acknowledgement p99, ms",
        ours.acknowledgement_p99_ms,
        "DBOS",
        peer.acknowledgement_p99_ms,
        at_most=1 / 3,
    )
    yield Figure("Peak resident MB", ours.megabytes, at_most=150)


def postgresql(folder: Path) -> Iterator[Figure]:
    with Postgres() as server:
        ours, peer = median_throughputs(
            lambda turn: Treadle(folder / f"treadle-{turn}", server.new_database()),
            lambda turn: Dbos(folder / f"dbos-{turn}", server.new_database(migrated=False)),
        )
    yield Figure("Runs a second, PostgreSQL", ours.runs_a_second, "DBOS", peer.runs_a_second, at_least=5)


def unclaimed(folder: Path) -> Iterator[Figure]:
    requests = [webhook(number + 1, "edited") for number in range(25_000)]

    def rate(contender: Contender) -> float:
        with contender as server:
            send(server.port, requests[:5000])
            sent = send(server.port, requests[5000:])
            return len(sent.times) / (sent.ended_at - sent.began_at)

    rounds = in_turns(rate, lambda turn: Treadle(folder / str(turn)), lambda _: Probot(folder / "probot"))
    ours, peer = map(statistics.median, rounds)
    yield Figure("Unclaimed deliveries acknowledged a second", ours, "Probot", peer, at_least=0.75)


def latency(folder: Path) -> Iterator[Figure]:
    def median_ms(contender: Contender) -> float:
        with contender as server:
            sent = send(server.port, [webhook(number + 1) for number in range(60)], connections=1, pause=0.1)
            server.await_completed(len(sent.times))
            delays = [step - left for step, left in zip(server.first_step_times(), sent.times, strict=True)]
            return statistics.median(delays[10:]) * 1000

    rounds = in_turns(
        median_ms,
        lambda turn: Treadle(folder / f"treadle-{turn}"),
        lambda turn: Dbos(folder / f"dbos-{turn}", mode="direct"),
    )
    ours, peer = map(statistics.median, rounds)
    yield Figure("Webhook to first step, median ms", ours, "DBOS", peer, at_most=1)


def scale(folder: Path) -> Iterator[Figure]:
    workflows = big_store.workflows(200) | {"three": THREE_STEPS}
    full = Treadle(folder / "full", **workflows)
    big_store.fill(full, finished=1_000_000, waiting=100_000)

    def empty_store(turn: int) -> Treadle:
        # Started once, so that its tables exist as the full store's do.
        with Treadle(folder / f"empty-{turn}") as server:
            return server

    ours, empty = median_throughputs(lambda _: full.counting_from_now(), empty_store)
    yield Figure("Runs a second, full store", ours.runs_a_second, "empty", empty.runs_a_second, at_least=0.8)
    yield Figure(
        "Start-up seconds, full store", ours.start_up_seconds, "empty", empty.start_up_seconds, at_most=2
    )
    yield Figure("Peak resident MB, full store", ours.megabytes, at_most=200)


def foreach(folder: Path) -> Iterator[Figure]:
    def seconds(server: Treadle, size: int) -> float:
        before, began = server.completed()[0], time.time()
        request = urllib.request.Request(
            f"http://127.0.0.1:{server.port}/api/v1/workflows/loop/start",
            orjson.dumps({"inputs": {"size": size}}),
            {"Authorization": f"Bearer {server.TOKEN}", "Content-Type": "application/json"},
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        return server.await_completed(before + 1) - began

    for rank, (name, body) in enumerate(_BODIES.items()):
        with Treadle(folder / str(rank), loop=_LOOP % body) as server:
            small = statistics.median(seconds(server, 1000) for _ in range(3))
            yield Figure(
                f"Seconds for a {name}, 10,000 items", seconds(server, 10_000), "1,000", small, at_most=12
            )
