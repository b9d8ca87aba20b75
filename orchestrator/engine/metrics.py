"""What this node counts for `/metrics`."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram

_SECONDS = (0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._lag = Histogram(
            "treadle_routing_lag_seconds",
            "From accepting to routing.",
            ["connector"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._steps = Histogram(
            "treadle_step_seconds",
            "Time in one try of a step.",
            ["action"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._failures = Counter(
            "treadle_step_failures", "Steps that failed for good.", ["workflow", "action"], registry=registry
        )
        self._recorded = Counter(
            "treadle_recorded", "Uses of metrics.record.", ["workflow", "name"], registry=registry
        )
        self._cost = Counter("treadle_agent_cost_dollars", "What agent turns cost.", registry=registry)
        self._lag_of, self._steps_of = cache(self._lag.labels), cache(self._steps.labels)
        self._names: set[str] = set()

    def routed(self, connector: str, lag: float) -> None:
        self._lag_of(connector).observe(lag)

    def step_took(self, action: str, seconds: float) -> None:
        self._steps_of(action).observe(seconds)

    def step_failed(self, workflow: str, action: str) -> None:
        self._failures.labels(workflow, action).inc()

    def recorded(self, workflow: str, name: str) -> None:
        # A name built from an event would otherwise grow the registry without end.
        if len(self._names) < 1000:
            self._names.add(name)
        self._recorded.labels(workflow, name if name in self._names else "other").inc()

    def agent_cost(self, dollars: float) -> None:
        self._cost.inc(max(dollars, 0))
