"""Starting runs on a schedule, or for each new item that a watch sees."""

import asyncio
import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import orjson
import structlog
from cronsim import CronSim

from orchestrator.engine import mail, runs
from orchestrator.engine.confinement import confine_outside
from orchestrator.engine.context import Context
from orchestrator.engine.definitions import Roster
from orchestrator.engine.loops import loop_plan
from orchestrator.engine.parts import Parts
from orchestrator.engine.router import decision
from orchestrator.engine.scopes import event_scope, run_scope
from orchestrator.language.model import BadInputs, RenderError, Schedule, Watch, Workflow
from orchestrator.sdk import Action
from orchestrator.store.errors import StoreDown
from orchestrator.store.tables import TimerRow
from orchestrator.store.transaction import Tx

log = structlog.get_logger()

_POLL_SECONDS = 300


def next_due(schedule: Schedule, after: float) -> float | None:
    ticks = CronSim(schedule.cron, datetime.fromtimestamp(after, ZoneInfo(schedule.timezone)))
    # In an hour that repeats, the next tick by the wall clock may already be past.
    return next((tick.timestamp() for tick in ticks if tick.timestamp() > after), None)


def _triggers(workflow: Workflow) -> Iterator[tuple[str, Schedule | Watch]]:
    """Each under a name that an edit elsewhere in the file leaves alone."""
    for schedule in workflow.schedules:
        content = orjson.dumps([schedule.cron, schedule.timezone, dict(schedule.inputs)])
        yield f"schedule:{workflow.name}:{hashlib.sha256(content).hexdigest()[:12]}", schedule
    for rank, watch in enumerate(workflow.watches):
        yield f"watch:{workflow.name}:{rank}", watch


def _find(roster: Roster, name: str) -> tuple[Workflow, Schedule | Watch] | None:
    entry = roster.entries.get(name.partition(":")[2].rpartition(":")[0])
    trigger = dict(_triggers(entry.workflow)).get(name) if entry and entry.mode == "active" else None
    return (entry.workflow, trigger) if entry and trigger else None


def synchronise(tx: Tx, roster: Roster) -> None:
    """Gives each trigger of an active workflow a timer. One that has it keeps it, overdue or not."""
    active = (entry.workflow for entry in roster.entries.values() if entry.mode == "active")
    wanted = {name: trigger for workflow in active for name, trigger in _triggers(workflow)}
    for timer in tx.timers.all(run_id=""):
        if timer.kind in ("schedule", "watch") and wanted.pop(timer.name, None) is None:
            tx.timers.delete(name=timer.name)
    for name, trigger in wanted.items():
        _book(tx, name, trigger, first=True)


def _book(tx: Tx, name: str, trigger: Schedule | Watch, first: bool = False) -> None:
    if isinstance(trigger, Watch):
        tx.set_timer(name, "watch", tx.now if first else tx.now + trigger.every)
    elif due := next_due(trigger, tx.now):
        tx.set_timer(name, "schedule", due)


def fire(tx: Tx, parts: Parts, timer: TimerRow) -> None:
    found = _find(parts.definitions.current(tx), timer.name)
    if found is None:
        return
    workflow, trigger = found
    _book(tx, timer.name, trigger)
    if isinstance(trigger, Watch):
        tx.wake(timer.name)
    elif not tx.events.first(identity=(identity := f"{timer.name} {timer.due:.0f}")):
        _start(tx, workflow, trigger, "schedule", None, identity=identity)


def _start(
    tx: Tx, workflow: Workflow, trigger: Schedule | Watch, kind: str, item: Any, **columns: Any
) -> None:
    event = mail.own_event(
        tx, "start", {"trigger": kind, "inputs": dict(trigger.inputs), "item": item}, **columns
    )
    try:
        run = runs.new_run(tx, workflow, inputs=workflow.inputs.check(trigger.inputs))
        tx.events.update(event, fields=event.fields | {"inputs": run.inputs})
        runs.start(tx, workflow, run, event)
    except (runs.GroupBusy, RenderError, BadInputs) as refusal:
        outcome = "skipped" if isinstance(refusal, runs.GroupBusy) else "error"
        tx.events.update(event, decisions=[decision(workflow, outcome, str(refusal))])


async def poll(parts: Parts, name: str) -> None:
    found = await parts.store.transact(lambda tx: _find(parts.definitions.current(tx), name))
    if found is None or not isinstance(found[1], Watch):
        return
    workflow, watch = found[0], found[1]
    try:
        source, items = await _look(parts, workflow, watch)
    except StoreDown:
        raise
    except Exception as error:
        reason = parts.settings.masker.text(f"its watch could not look: {error or type(error).__name__}")
        log.warning("watch failed", workflow=workflow.name, error=reason)
        decisions = [decision(workflow, "error", reason)]
        await parts.store.transact(lambda tx: mail.own_event(tx, "watch.failed", {}, decisions=decisions))
        return

    def start_the_new(tx: Tx) -> None:
        # What it looks at is part of the name, so pointing a watch elsewhere sets a new baseline.
        seen = f"seen:{workflow.name}:{source}"
        has_baseline = tx.fact(seen)
        tx.set_fact(seen, True)
        known = {fact.name for fact in tx.facts.among("name", [f"{seen}:{key}" for key in items])}
        for key, item in items.items():
            if f"{seen}:{key}" not in known:
                tx.set_fact(f"{seen}:{key}", True)
                if has_baseline:
                    _start(tx, workflow, watch, "watch", item)

    await parts.store.transact(start_the_new)


async def _look(parts: Parts, workflow: Workflow, watch: Watch) -> tuple[str, dict[str, Any]]:
    """A digest of what was asked, and the items by the digest of their key."""
    blank, now, step = parts.store.blank, parts.store.clock(), watch.step
    run = await parts.store.transact(lambda tx: runs.new_run(tx, workflow))
    event = blank.events.new(id="", name="start", time=now, fields={"trigger": "watch"})
    scope = run_scope(workflow, run, event, event_scope(event))
    action = parts.settings.probe.substitute(workflow, step) or step.target
    assert isinstance(action, Action)
    values, _ = step.arguments.render(scope)
    context = Context(parts, workflow, run, event, step, "watch", scope, run.id, now, 1)
    inputs = action.parse(values)
    await confine_outside(parts, workflow, run, action, inputs)
    async with asyncio.timeout(_POLL_SECONDS):
        result = await action.perform(context, inputs)
    outputs = parts.settings.masker.value(result.model_dump(mode="json"))
    scope = outputs | scope | {"steps": {"watch": outputs}}
    items = loop_plan({"items": watch.items.render(scope)})["items"]
    return _digest([step.uses, values]), {
        _digest(watch.key.text(scope | {"item": item})): item for item in items
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]
