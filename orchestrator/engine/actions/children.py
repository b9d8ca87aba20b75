"""Actions that make, release, wait for and signal other runs."""

import graphlib
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from orchestrator.engine import mail, retries, runs
from orchestrator.engine.actions.declare import AnyKeys, Nothing, StoreStep, Wait, store_action
from orchestrator.language.yaml_reader import nearest
from orchestrator.sdk import Model, StepFailed

if TYPE_CHECKING:
    from orchestrator.store.tables import RunRow


class Signal(AnyKeys):
    signal: str
    """Its name. The run gets the event `signal:<name>`, with the other keys as fields."""
    to: str = "parent"
    """`parent` or a run's id."""


class Emitted(Model):
    signal: str
    to: str
    released: bool
    """It reached a live run's mailbox."""
    handled: bool
    """That run's present state handles it."""


@store_action("signal.emit")
def emit(step: StoreStep, inputs: Signal) -> Emitted:
    """Sends a signal to the parent or another run. With no such live run, it does nothing."""
    if problem := mail.reserved_signal_problem(inputs.signal):
        raise StepFailed(problem)
    tx, run = step.tx, step.run
    match = (
        {"id": run.parent_id or "", "life": run.parent_life}
        if inputs.to in ("", "parent")
        else {"id": inputs.to}
    )
    target = tx.runs.first(**match, ended_at=None)
    if target is None:
        return Emitted(signal=inputs.signal, to=str(match["id"]), released=False, handled=False)
    event = mail.signal(tx, target, inputs.signal, inputs.others())
    handled = step.parts.definitions.for_run(tx, target).machine.candidates(target.state, event.name)
    return Emitted(signal=inputs.signal, to=target.id, released=True, handled=bool(handled))


class Spawn(AnyKeys):
    workflow: str
    """The child's workflow. The other keys become its vars."""
    state: str = ""
    """The state that it starts in. Defaults to the initial one."""


class Spawned(Model):
    run_id: str
    workflow: str


@store_action("run.spawn")
def spawn(step: StoreStep, inputs: Spawn) -> Spawned:
    """Makes a pending child run."""
    workflow = step.parts.definitions.current(step.tx).startable(inputs.workflow)
    state = inputs.state or workflow.initial
    if state not in workflow.states:
        raise StepFailed(f"{workflow.name} has no state `{state}`{nearest(state, workflow.states)}")
    child = runs.spawn(step.tx, step.run, workflow, state=state, spawn_vars=inputs.others())
    return Spawned(run_id=child.id, workflow=workflow.name)


class Wave(Model):
    released: list[dict[str, Any]]
    """The children that may start now: each one's vars, `runId`, `workflow` and `status`."""
    blocked: list[dict[str, Any]]
    """Those that still wait on another."""
    complete: bool
    """Whether every child has completed."""
    total: int
    finished: int
    """How many have completed."""
    abandoned: int
    """How many were cancelled."""
    stranded: int
    """How many depend on a cancelled one, and so will not be released."""
    pending: int
    """How many others have not ended."""
    statuses: dict[str, str]
    """Every child's status, by its run id."""


@store_action("run.wave")
def wave(step: StoreStep, inputs: Nothing) -> Wave:
    """Lists each child once its `dependsOn` have completed, and starts those that handle `start`."""
    children = _children(step)
    needs = dependencies(children)
    completed = {child.id for child in children if child.status == "completed"}
    doomed = {child.id for child in children if child.status == "cancelled"}
    abandoned = len(doomed)
    released, blocked = [], []
    for child in _in_dependency_order(children, needs):
        if child.started or child.ended_at is not None:
            continue
        if not needs[child.id] <= completed:
            blocked.append(child)
            if needs[child.id] & doomed:
                doomed.add(child.id)
        elif _is_unlisted(step, child):
            released.append(child)
    released.sort(key=lambda child: child.id)
    for child in released:
        _release(step, child)
    return Wave(
        released=[_summary(child) for child in released],
        blocked=[_summary(child) for child in sorted(blocked, key=lambda child: child.id)],
        complete=len(completed) == len(children),
        total=len(children),
        finished=len(completed),
        abandoned=abandoned,
        stranded=len(doomed) - abandoned,
        pending=len(children) - len(completed) - len(doomed),
        statuses={child.id: child.status for child in children},
    )


def _children(step: StoreStep) -> list["RunRow"]:
    return step.tx.runs.all(parent_id=step.run.id, parent_life=step.job.mail.life, caller=None)


def dependencies(children: list["RunRow"]) -> dict[str, set[str]]:
    by_index: dict[str, set[str]] = {}
    for child in children:
        by_index.setdefault(str(child.spawn_vars.get("index")), set()).add(child.id)
    needs = {}
    for child in children:
        wanted = child.spawn_vars.get("dependsOn")
        indexes = wanted if isinstance(wanted, list) else [] if wanted in (None, "") else [wanted]
        needs[child.id] = {run_id for index in indexes for run_id in by_index.get(str(index), ())}
    return needs


def _in_dependency_order(children: list["RunRow"], needs: dict[str, set[str]]) -> list["RunRow"]:
    by_id = {child.id: child for child in children}
    try:
        return [by_id[run_id] for run_id in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as cycle:
        indexes = " -> ".join(str(by_id[run_id].spawn_vars.get("index")) for run_id in cycle.args[1])
        raise StepFailed(
            f"the children's `dependsOn` form a cycle, {indexes}; cancel one and spawn it anew"
        ) from None


def _is_unlisted(step: StoreStep, child: "RunRow") -> bool:
    return child.released_by is None or step.tx.mail.first(id=child.released_by, status="failed") is not None


def _release(step: StoreStep, child: "RunRow") -> None:
    tx = step.tx
    tx.runs.update(child, released_by=step.job.mail.id)
    workflow = step.parts.definitions.for_run(tx, child)
    if workflow.machine.candidates(child.state, "start"):
        given = {name: value for name, value in child.spawn_vars.items() if name in workflow.inputs.specs}
        child.inputs = workflow.inputs.check(given)
        try:
            runs.start_directly(tx, workflow, child, "wave")
        except runs.GroupBusy as busy:
            runs.cancel(tx, child, str(busy))


def _summary(child: "RunRow") -> dict[str, Any]:
    return (
        child.spawn_vars
        | child.vars
        | {"runId": child.id, "workflow": child.workflow, "status": child.status}
    )


class Quota(Model):
    count: int | Literal["all"] = "all"
    """How many children must have completed."""


class Tally(Model):
    satisfied: bool
    total: int
    finished: int
    failed: int
    """Failed or cancelled."""
    pending: int


@store_action("run.await")
def await_children(step: StoreStep, inputs: Quota) -> Tally:
    """Says whether enough children have completed. It does not wait: ask on `signal:child-done`."""
    statuses = [child.status for child in _children(step)]
    finished, failed = statuses.count("completed"), statuses.count("failed") + statuses.count("cancelled")
    return Tally(
        satisfied=finished >= (len(statuses) if inputs.count == "all" else inputs.count),
        total=len(statuses),
        finished=finished,
        failed=failed,
        pending=len(statuses) - finished - failed,
    )


class Callee(Model):
    workflow: str
    """A workflow whose initial state handles `start`."""
    inputs: dict[str, Any] = Field(default_factory=dict)
    """Values for the inputs that it declares."""


class Returned(AnyKeys):
    """The child's outputs, each under its own name."""


@store_action("run.call")
def call(step: StoreStep, inputs: Callee) -> Returned | Wait:
    """Runs another workflow as a child and waits for its outputs. If the child fails, so does the step."""
    tx = step.tx
    child = tx.runs.first(id=step.waits_for["run"]) if step.waits_for else None
    if child is None or (child.status == "cancelled" and not step.resumed):
        return Wait({"run": _start_callee(step, inputs).id})
    if child.status == "completed":
        return Returned.model_validate(child.outputs or {})
    if child.status == "cancelled":
        raise StepFailed(f"the called run {child.id} was cancelled; a retry starts a new one")
    if child.status == "failed":
        failed = retries.failed_transition(tx, child)
        if step.resumed:
            raise StepFailed(f"the called run {child.id} failed: {(failed.error or {}).get('message')}")
        if (failed.error or {}).get("inDoubt"):
            raise StepFailed(f"a step of the called run {child.id} is in doubt; retry or skip it there first")
        retries.carry_on(tx, child, failed)
    return Wait({"run": child.id})


def _start_callee(step: StoreStep, inputs: Callee) -> "RunRow":
    workflow = step.parts.definitions.current(step.tx).startable(inputs.workflow)
    if not workflow.machine.candidates(workflow.initial, "start"):
        raise StepFailed(f"{workflow.name} does not handle `start`; add that event to its initial state")
    caller = {"mail": step.job.mail.id, "path": step.path}
    child = runs.spawn(
        step.tx, step.run, workflow, inputs=workflow.inputs.check(inputs.inputs), caller=caller
    )
    runs.start_directly(step.tx, workflow, child, "call")
    return child
