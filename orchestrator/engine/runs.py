"""A run's life: made, started, moved between states, and ended."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from orchestrator.engine import correlations, gates, groups, homes, mail
from orchestrator.engine.errors import Conflict
from orchestrator.engine.scopes import about_event, event_scope_for, run_scope
from orchestrator.language.model import RenderError, Workflow
from orchestrator.store.ids import new_id

if TYPE_CHECKING:
    from orchestrator.store.tables import EventRow, MailRow, RunRow
    from orchestrator.store.transaction import Tx

MOST_CHILDREN = 10_000
DEEPEST_CHILD = 20


class GroupBusy(Conflict):
    """The run's concurrency group is taken, and its mode is `skip`."""


def new_run(tx: Tx, workflow: Workflow, **columns: Any) -> RunRow:
    """Not stored until it is started or added."""
    columns.setdefault("state", workflow.initial)
    if home := homes.home_of(workflow.name):
        repo = homes.repo_of(tx, home)
        columns |= {"source": repo["source"], "repo": repo}
    return tx.runs.new(
        id=new_id("run"),
        workflow=workflow.name,
        definition=workflow.hash,
        created_at=tx.now,
        updated_at=tx.now,
        **columns,
    )


def spawn(tx: Tx, parent: RunRow, workflow: Workflow, **columns: Any) -> RunRow:
    if parent.children >= MOST_CHILDREN:
        raise Conflict(f"a run may have at most {MOST_CHILDREN:,} children; split the work between runs")
    if parent.depth >= DEEPEST_CHILD:
        raise Conflict(
            f"child runs may nest at most {DEEPEST_CHILD} deep; check for a workflow that starts itself"
        )
    tx.runs.update(parent, children=parent.children + 1)
    inherited = {name: getattr(parent, name) for name in ("source", "repo", "about", "subject")}
    child = new_run(
        tx,
        workflow,
        parent_id=parent.id,
        parent_life=parent.life,
        depth=parent.depth + 1,
        **inherited,
        **columns,
    )
    return tx.runs.add(child)


def start(tx: Tx, workflow: Workflow, run: RunRow, event: EventRow) -> None:
    """Gives a new, pending or cancelled run its first event. If it raises, nothing has changed."""
    subject = about_event(event)
    changes = _first_forge_event(run, event) | {"started": True, "updated_at": tx.now}
    if subject:
        changes |= {"about": run.about | subject, "subject": event.subject}
    restarting = run.status == "cancelled"
    if restarting:
        changes |= {"life": run.life + 1, "status": "pending", "ended_at": None, "paused": "", "children": 0}
    changes["groups"] = _admit(tx, workflow, tx.runs.new(**vars(run) | changes), event)
    vars(run).update(changes)
    tx.runs.put(run)
    groups.take_places(tx, run)
    if restarting:
        for row in tx.correlations.all(run_id=run.id):
            if not (row.explicit and row.kind == "issue"):
                tx.correlations.delete(id=row.id)
        # The old life's onCancel may still need its state and vars, so they are reset in turn.
        mail.post(tx, run, event, "restart")
    if subject and not workflow.short_form and (ref := correlations.ref_of_event(next(iter(subject)), event)):
        correlations.correlate(tx, run, ref, event.source)
    mail.post(tx, run, event, "create")


def start_directly(
    tx: Tx, workflow: Workflow, run: RunRow, trigger: str, item: Any = None, **event_columns: Any
) -> None:
    """Starts a run with the event `start`."""
    fields = {"trigger": trigger, "inputs": run.inputs, "item": item}
    start(tx, workflow, run, mail.own_event(tx, "start", fields, **event_columns))


def deliver(tx: Tx, run: RunRow, event: EventRow, creates: bool = False) -> None:
    if changes := _first_forge_event(run, event):
        tx.runs.update(run, **changes)
    mail.post(tx, run, event, "create" if creates else "event")


def enter(tx: Tx, workflow: Workflow, run: RunRow, state: str) -> dict[str, Any]:
    """Sets the state's timer, and returns the changes to make to the run."""
    if (delay := workflow.states[state].after_delay) is not None:
        tx.set_timer(f"after:{run.id}", "after", tx.now + delay, run.id, entry=run.entry + 1)
    elif run.entry:
        tx.timers.delete(name=f"after:{run.id}")
    return {"state": state, "entry": run.entry + 1, "stay": run.stay + (state != run.state)}


def complete(tx: Tx, workflow: Workflow, run: RunRow, may_restart: bool, **changes: Any) -> None:
    tx.runs.update(run, status="completed", holds_key=None, ended_at=tx.now, **changes)
    tx.correlations.delete(run_id=run.id)
    release(tx, run, run.life)
    tell_parent(tx, run, "child-done")
    successor = None
    for waiting in tx.mail.all(run_id=run.id, status="queued"):
        event = tx.events.get(id=waiting.event_id)
        if successor is None and waiting.kind == "create" and may_restart and not waiting.attempt:
            successor = _succeed(tx, workflow, run, event)
        elif successor and event.source:
            deliver(tx, successor, event, waiting.kind == "create")
        moved = successor is not None and event.source
        drop(tx, waiting, f"moved to {successor.id}" if successor and moved else "the run had completed")


def cancel(tx: Tx, run: RunRow, why: str, event: EventRow | None = None, by: str = "") -> None:
    """Ends the run now. Its `onCancel` steps follow, as the last thing in its mailbox."""
    never_began = not run.started
    for waiting in tx.mail.all(run_id=run.id, status=("queued", "running", "parked")):
        never_began |= waiting.kind == "restart"
        if waiting.kind == "cancel":
            continue
        drop(tx, waiting, "the run was cancelled", "dropped" if waiting.status == "queued" else "stopped")
        if waiting.id == run.open_mail:
            tx.runs.update(run, open_mail=None)
    tx.runs.update(run, status="cancelled", ended_at=tx.now, updated_at=tx.now, epoch=run.epoch + 1)
    tx.note(run.id, "cancelled", why, by)
    release(tx, run, run.life)
    tell_parent(tx, run, "child-done")
    if run.entry and not never_began:
        mail.post(tx, run, event or mail.own_event(tx, "cancel", {"reason": why}, sender=by), "cancel")
    tx.wake(f"run:{run.id}")
    tx.interrupt(run)


def release(tx: Tx, run: RunRow, life: int) -> None:
    """Lets go of all that one life of a run holds in the store."""
    gates.close_all(tx, run.id, life)
    if life == run.life:
        tx.timers.delete(run_id=run.id)
        groups.give_up_places(tx, run)


def drop(tx: Tx, waiting: MailRow, reason: str, status: str = "dropped") -> None:
    tx.mail.update(waiting, status=status, reason=reason, ended_at=tx.now)


def tell_parent(tx: Tx, run: RunRow, signal: str) -> None:
    if run.caller:
        mail.rouse(tx, run.caller["mail"], run.caller["path"])
    elif run.parent_id and (parent := tx.runs.first(id=run.parent_id, life=run.parent_life, ended_at=None)):
        news = {"child": run.id, "workflow": run.workflow, "status": run.status, "outputs": run.outputs or {}}
        mail.signal(tx, parent, signal, run.spawn_vars | run.vars | news)


def _first_forge_event(run: RunRow, event: EventRow) -> dict[str, Any]:
    if event.repo and not run.own_repo:
        return {"repo": event.repo, "source": event.source, "own_repo": True}
    return {"source": event.source} if event.source and not run.source else {}


def _admit(tx: Tx, workflow: Workflow, run: RunRow, event: EventRow) -> list[str]:
    """The groups in which the run must wait its turn."""
    names = []
    if workflow.short_form and event.subject:
        names.append(f"{workflow.name}\n{event.source}\n{event.subject}")
    if (concurrency := workflow.concurrency) and concurrency.mode != "allow":
        name = concurrency.group.text(run_scope(workflow, run, event, event_scope_for(tx, workflow, event)))
        group = f"{workflow.name}\n{name[:500]}"
        if concurrency.mode == "skip" and (holder := tx.places.first(group=group)):
            raise GroupBusy(f"{holder.run_id} holds the concurrency group `{name}`; wait until it ends")
        if concurrency.mode == "cancel_in_progress":
            for place in tx.places.all(group=group):
                cancel(tx, tx.runs.get(id=place.run_id), f"{run.id} took over the concurrency group `{name}`")
        names.append(group)
    return names


def _succeed(tx: Tx, workflow: Workflow, run: RunRow, event: EventRow) -> RunRow | None:
    successor = new_run(tx, workflow, key=run.key)
    try:
        start(tx, workflow, successor, event)
    except (GroupBusy, RenderError):
        return None
    return successor
