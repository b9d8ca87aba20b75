"""Choosing what a run does next."""

from dataclasses import dataclass
from typing import Any

from orchestrator.engine import gates, groups, retries, runs
from orchestrator.engine.parts import Parts
from orchestrator.engine.router import access_problem
from orchestrator.engine.scopes import event_scope_for, run_scope
from orchestrator.language.loader import Unrestorable
from orchestrator.language.model import AFTER, RenderError, Transition, Workflow
from orchestrator.store.tables import EventRow, MailRow, RunRow, StepRow
from orchestrator.store.transaction import Tx

_LONGEST_BURST = 5
"""In multiples of the debounce time."""


@dataclass(slots=True)
class Job:
    """A transition to walk."""

    run: RunRow
    mail: MailRow
    workflow: Workflow
    transition: Transition | None
    """None for `onCancel`, and when choosing failed."""
    event: EventRow
    seen: dict[str, Any]
    """The event as templates see it."""
    records: list[StepRow]


class _Gathering(Exception):
    """The burst at the head of the mailbox is not over."""


def next_job(tx: Tx, parts: Parts, run: RunRow) -> Job | None:
    """Resumes the open transition or begins the next. With nothing to do, puts the run to rest."""
    if run.open_mail is not None:
        mail = tx.mail.get(id=run.open_mail)
        if mail.status == "parked":
            return _rest(tx, run, "waiting")
        if job := _guarded(tx, parts, run, mail):
            return job
    while mail_next := tx.mail.first(run_id=run.id, status="queued"):
        if mail_next.kind == "restart":
            _begin_new_life(tx, parts, run, mail_next)
        elif mail_next.kind != "cancel" and groups.must_wait(tx, run):
            return _rest(tx, run, "pending")
        else:
            try:
                if job := _guarded(tx, parts, run, mail_next):
                    return job
            except _Gathering:
                break
    return _rest(tx, run, "failed" if run.last_failed else "waiting" if run.started else "pending")


def _rest(tx: Tx, run: RunRow, status: str) -> Job | None:
    if run.ended_at is None and run.status != status:
        tx.runs.update(run, status=status, updated_at=tx.now)
    return None


def _guarded(tx: Tx, parts: Parts, run: RunRow, mail: MailRow) -> Job | None:
    try:
        return _resume(tx, parts, run, mail) if mail.status == "running" else _begin(tx, parts, run, mail)
    except Unrestorable as error:
        failure = {"message": f"its definition no longer loads: {error}", "step": "", "path": ""}
        tx.mail.update(mail, status="failed", error=failure, stay=run.stay, ended_at=tx.now)
        tx.runs.update(run, open_mail=None, last_mail=mail.id, last_failed=True)
        groups.give_up_places(tx, run)
        if mail.kind != "cancel":
            _rest(tx, run, "failed")
            runs.tell_parent(tx, run, "child-failed")
        return None


def _resume(tx: Tx, parts: Parts, run: RunRow, mail: MailRow) -> Job:
    workflow = parts.definitions.by_hash(tx, mail.definition)
    transition = (
        workflow.machine.candidates(run.state, mail.name)[mail.chosen["rank"]] if mail.chosen else None
    )
    event = tx.events.get(id=mail.event_id)
    _rest(tx, run, "running")
    return Job(
        run,
        mail,
        workflow,
        transition,
        event,
        _seen(tx, workflow, event, mail),
        tx.steps.all(mail_id=mail.id, folded_into=""),
    )


def _begin_new_life(tx: Tx, parts: Parts, run: RunRow, mail: MailRow) -> None:
    entry = parts.definitions.current(tx).entries.get(run.workflow)
    if entry:
        tx.runs.update(run, state=entry.workflow.initial, definition=entry.workflow.hash)
    tx.runs.update(run, vars={}, entry=0, stay=run.stay + 1, last_failed=False, degraded=False)
    tx.mail.delete(id=mail.id)
    tx.note(run.id, "restarted", f"restarted by {mail.name}")


def _begin(tx: Tx, parts: Parts, run: RunRow, mail: MailRow) -> Job | None:
    workflow = parts.definitions.for_run(tx, run)
    event = tx.events.get(id=mail.event_id)
    if mail.kind == "cancel":
        return _open(tx, Job(run, mail, workflow, None, event, event_scope_for(tx, workflow, event), []), {})
    if mail.attempt and not retries.can_carry_on(run, mail):
        runs.drop(tx, mail, "the run left the state before it could be retried", "failed")
        return None
    if not mail.attempt and (lapsed := _why_lapsed(tx, run, event)):
        runs.drop(tx, mail, lapsed)
        return None
    job = Job(run, mail, workflow, None, event, _seen(tx, workflow, event, mail), [])
    error, refusals = None, list[str]()
    try:
        job.transition = _same_as_before(job) or _choose(parts, job, refusals)
    except RenderError as problem:
        error = {"message": str(problem), "step": "", "path": ""}
    if job.transition is None and error is None:
        return _pass_over(tx, job, refusals)
    if job.transition and job.transition.debounce and mail.batch is None and not mail.attempt:
        _gather(tx, job, job.transition.debounce)
    if mail.attempt:
        tx.steps.update_where({"mail_id": mail.id}, folded_into="")
        job.records = tx.steps.all(mail_id=mail.id)
    changes = {} if run.entry else runs.enter(tx, workflow, run, run.state)
    return _open(
        tx, job, changes | {"status": "running", "started": True, "definition": workflow.hash}, error
    )


def _open(tx: Tx, job: Job, run_changes: dict[str, Any], error: dict[str, Any] | None = None) -> Job:
    run, mail, transition = job.run, job.mail, job.transition
    chosen = None
    if transition:
        candidates = job.workflow.machine.candidates(run.state, mail.name)
        chosen = {
            "rank": next(rank for rank, candidate in enumerate(candidates) if candidate is transition),
            "of": len(candidates),
            "when": transition.when.source if transition.when else "",
            "from": transition.sender_needs,
        }
    tx.mail.update(
        mail,
        status="running",
        attempt=mail.attempt + 1,
        definition=job.workflow.hash,
        chosen=chosen,
        error=error,
        reason="",
        state_from=run.state,
        stay=run.stay,
        started_at=mail.started_at or tx.now,
    )
    tx.runs.update(run, open_mail=mail.id, last_mail=mail.id, updated_at=tx.now, **run_changes)
    return job


def _why_lapsed(tx: Tx, run: RunRow, event: EventRow) -> str:
    if event.name == AFTER and event.fields["entry"] != run.entry:
        return "the timer was set during an earlier stay"
    return gates.why_decision_lapsed(tx, run, event) if event.name.startswith("signal:gate-") else ""


def _same_as_before(job: Job) -> Transition | None:
    """A retry keeps its branch, although the steps that ran may have made its `when` false."""
    before = job.mail.chosen
    if not before:
        return None
    candidates = job.workflow.machine.candidates(job.run.state, job.mail.name)
    allowed = [t for t in candidates if not access_problem(job.event, t.sender_needs)]
    for candidate in allowed:
        if (candidate.when.source if candidate.when else "", candidate.sender_needs) == (
            before["when"],
            before["from"],
        ):
            return candidate
    in_its_place = candidates[before["rank"]] if len(candidates) == before["of"] else None
    return in_its_place if any(in_its_place is candidate for candidate in allowed) else None


def _choose(parts: Parts, job: Job, refusals: list[str]) -> Transition | None:
    def holds(transition: Transition) -> bool:
        if transition.when:
            scope = run_scope(
                job.workflow, job.run, job.event, job.seen, parts.settings.deployment.public_url
            )
            if not transition.when.holds(scope):
                refusals.append(f"`when` is false: {transition.when.source}")
                return False
        if problem := access_problem(job.event, transition.sender_needs):
            refusals.append(problem)
        return not problem

    return job.workflow.machine.choose(job.run.state, job.mail.name, holds)


def _pass_over(tx: Tx, job: Job, refusals: list[str]) -> Job | None:
    run, mail = job.run, job.mail
    reason = "; ".join(refusals) or f"the state `{run.state}` does not handle {mail.name}"
    tx.mail.update(
        mail,
        status="failed" if mail.attempt else "ignored",
        reason=reason,
        state_from=run.state,
        ended_at=tx.now,
    )
    if mail.attempt:
        groups.give_up_places(tx, run)
    elif job.workflow.short_form and mail.kind == "create":
        runs.complete(tx, job.workflow, run, False, updated_at=tx.now)
    elif run.started and not run.entry:
        tx.runs.update(run, **runs.enter(tx, job.workflow, run, run.state))
    return None


def _gather(tx: Tx, job: Job, quiet: float) -> None:
    """Makes the burst's latest member the job, or raises _Gathering."""
    run, members = job.run, [job.mail]
    latest_due = job.mail.queued_at + quiet * _LONGEST_BURST
    due, flushed, after = job.mail.queued_at + quiet, False, job.mail.id
    while not flushed and (page := tx.queued_mail(run.id, after)):
        after = page[-1].id
        for mail in page:
            if mail.name == job.mail.name and mail.queued_at <= due and _joins(tx, job, mail):
                members.append(mail)
                due = min(mail.queued_at + quiet, latest_due)
            elif flushed := bool(job.workflow.machine.candidates(run.state, mail.name)):
                break
    if not flushed and tx.now < due:
        tx.set_timer(f"burst:{run.id}", "wake", due, run.id)
        raise _Gathering
    tx.timers.delete(name=f"burst:{run.id}")
    for member in members[:-1]:
        runs.drop(tx, member, f"gathered into a burst of {len(members)}", "merged")
    job.mail = tx.mail.update(members[-1], batch=[member.event_id for member in members])
    job.event = tx.events.get(id=job.mail.event_id)
    job.seen = _seen(tx, job.workflow, job.event, job.mail)


def _joins(tx: Tx, job: Job, mail: MailRow) -> bool:
    """Whether the same transition would take this one, so that nobody rides in on another's access."""
    candidates = job.workflow.machine.candidates(job.run.state, mail.name)
    if not any(candidate.when or candidate.sender_needs for candidate in candidates):
        return True
    event = tx.events.get(id=mail.event_id)
    scope = run_scope(job.workflow, job.run, event, event_scope_for(tx, job.workflow, event))
    try:
        taken = job.workflow.machine.choose(
            job.run.state,
            mail.name,
            lambda t: (not t.when or t.when.holds(scope)) and not access_problem(event, t.sender_needs),
        )
    except RenderError:
        return False
    return taken is job.transition


def _seen(tx: Tx, workflow: Workflow, event: EventRow, mail: MailRow) -> dict[str, Any]:
    seen = event_scope_for(tx, workflow, event)
    if mail.batch:
        batch = [event_scope_for(tx, workflow, tx.events.get(id=event_id)) for event_id in mail.batch]
        seen |= {"batch": batch, "batchSize": len(batch)}
    return seen
