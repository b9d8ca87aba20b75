"""How long an author waits: `python -m benchmarks.authoring`. Both commands are timed from a cold process."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure

_SCENARIOS = 100
_REPEATS = 5
_MARKS = {"test": 5, "validate": 1}
_NAMES = {"test": f"treadle test, {_SCENARIOS} ten-event scenarios", "validate": "treadle validate, one file"}

_WORKFLOW = """\
apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata: {name: counter}
routing:
  - {event: issue.opened, action: create, key: "{{ repo.fullName }}#{{ event.issueRef }}"}
  - {event: [issue.commented, issue.closed], action: dispatch, by: issue, from: triage}
state:
  initial: new
  terminal: done
  new:
    on:
      issue.opened:
        to: counting
        steps:
          - {uses: state.var, with: {heard: 0}}
          - {uses: issue.label, with: {label: counted}}
  counting:
    on:
      issue.commented:
        steps:
          - {uses: state.var, with: {heard: "{{ vars.heard + 1 }}"}}
          - {uses: issue.comment, with: {body: "Number {{ vars.heard }}: {{ event.commentBody }}"}}
      issue.closed: {to: done}
"""


def _scenario(rank: int) -> str:
    """Ten events from people, and nine more that the workflow's own writes cause."""
    comments = "".join(f"      - comment: Remark {rank}.{count}\n" for count in range(1, 9))
    return (
        f"  - name: scenario {rank}\n    steps:\n      - openIssue: Issue {rank}\n{comments}      - close\n"
        "      - expect:\n          status: completed\n          vars: {heard: 8}\n"
        "          writes:\n            count: 9\n"
        f"            contains: {{issue.comment: {{body: 'Number 8: Remark {rank}.8'}}}}\n"
    )


def _timed(folder: Path, *words: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "orchestrator.cli", *words]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure() -> dict[str, float]:
    """Medians in seconds: `test`, `validate`, and each with `_cpu` after it."""
    figures = {}
    with tempfile.TemporaryDirectory(prefix="treadle-benchmark-") as name:
        folder = Path(name)
        (folder / "counter.yml").write_text(_WORKFLOW)
        for file in range(10):
            scenarios = "".join(map(_scenario, range(file, _SCENARIOS, 10)))
            text = f"kind: WorkflowTest\nworkflow: counter\nscenarios:\n{scenarios}"
            (folder / f"part-{file}.test.yml").write_text(text)
        for command, path in (("test", "."), ("validate", "counter.yml")):
            timings = [_timed(folder, command, path) for _ in range(_REPEATS)]
            figures[command], figures[f"{command}_cpu"] = map(statistics.median, zip(*timings, strict=True))
    return figures


def authoring(folder: Path | None = None) -> list[Figure]:
    measured = measure()
    return [
        Figure(
            f"{_NAMES[command]}, seconds ({measured[f'{command}_cpu']:.2f} of CPU)",
            measured[command],
            at_most=mark,
        )
        for command, mark in _MARKS.items()
    ]


if __name__ == "__main__":
    print(*(figures := authoring()), sep="\n")
    sys.exit(not all(figure.reached for figure in figures))
