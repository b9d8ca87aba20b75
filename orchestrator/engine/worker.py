"""Advancing one run: take it, walk each transition in its mailbox, and record how each ended."""

import hashlib
from typing import Any

import orjson
from structlog.contextvars import bind_contextvars

from orchestrator.engine import gates, groups, preloads, runs
from orchestrator.engine.journal import Failure, Journal, Parked, Superseded
from orchestrator.engine.mailbox import Job, next_job
from orchestrator.engine.parts import Parts
from orchestrator.engine.walker import Frame, Stopping, Walker
from orchestrator.language.model import RenderError
from orchestrator.store.transaction import Tx


class Worker:
    def __init__(self, parts: Parts, run_id: str) -> None:
        self._parts = parts
        self._run_id = run_id
        self.epoch: int | None = None
        self.interrupted = False

    async def drain(self) -> None:
        job = await self._parts.store.transact(self._take, preloads.taking, self._run_id)
        try:
            while job:
                self.epoch = job.run.epoch
                bind_contextvars(run_id=self._run_id, event_id=job.event.id)
                job = await self._advance(Journal(self._parts, job))
        except (Superseded, Stopping):
            return

    def _take(self, tx: Tx) -> Job | None:
        run = tx.runs.first(id=self._run_id)
        if run is None or run.status == "completed":
            return None
        job = next_job(tx, self._parts, run)
        if job:
            tx.runs.update(run, epoch=run.epoch + 1)
        return job

    async def _advance(self, journal: Journal) -> Job | None:
        """Walks one transition as far as it goes, and returns the next."""
        job, walker = journal.job, Walker(journal)
        try:
            if job.mail.kind == "cancel":
                return await self._clean_up(walker)
            try:
                state, outputs = await self._walk(walker)
            except Failure as failure:
                error = failure.error
                await self._tell_of_failure(walker, error)
                return await journal.commit(lambda tx: self._fail(tx, job, error))
            return await journal.commit(lambda tx: self._succeed(tx, job, state, outputs), preloads.finishing)
        except Parked:
            return await journal.commit(lambda tx: self._park(tx, job))

    async def _walk(self, walker: Walker) -> tuple[str | None, dict[str, Any] | None]:
        """The state to enter, if any, and the run's outputs if that ends it."""
        job, frame = walker.journal.job, Frame()
        if job.transition is None:
            raise Failure(job.mail.error or {})
        self._parts.settings.probe.chose(job.workflow, job.transition)
        await walker.sequence(job.transition.steps, frame)
        state = walker.forced_state or job.transition.to
        if state and state not in job.workflow.states:
            raise _failure(f"state.set chose `{state}`, which is no longer a state; cancel the run")
        if not job.workflow.states[state or job.run.state].terminal:
            return state, None
        try:
            return state, job.workflow.outputs.render(walker.scope(frame)) if job.workflow.outputs else {}
        except RenderError as error:
            raise _failure(str(error)) from None

    async def _tell_of_failure(self, walker: Walker, error: dict[str, Any]) -> None:
        # Known by the failure, so that a retry which fails the same way does not say so twice.
        digest = hashlib.sha256(orjson.dumps([error["path"], error["message"]])).hexdigest()[:8]
        names = {"error": {"timedOut": False, "inDoubt": False} | error}
        try:
            await walker.sequence(
                walker.journal.job.workflow.on_failure or (), Frame(f"!{digest}/", names=names)
            )
        except Failure:
            # Its own failure is on the timeline; the transition's is the one to keep.
            return

    async def _clean_up(self, walker: Walker) -> Job | None:
        job, error = walker.journal.job, None
        try:
            await walker.sequence(job.workflow.on_cancel, Frame())
        except Failure as failure:
            error = failure.error

        def finish(tx: Tx) -> Job | None:
            tx.mail.update(job.mail, status="done", error=error, ended_at=tx.now)
            tx.runs.update(job.run, open_mail=None)
            runs.release(tx, job.run, job.mail.life)
            self._release_workspace(tx, job)
            return next_job(tx, self._parts, job.run)

        return await walker.journal.commit(finish)

    def _succeed(self, tx: Tx, job: Job, state: str | None, outputs: dict[str, Any] | None) -> Job | None:
        run, workflow = job.run, job.workflow
        tx.mail.update(job.mail, status="done", state_to=state or run.state, ended_at=tx.now)
        changes: dict[str, Any] = {"open_mail": None, "last_failed": False, "updated_at": tx.now}
        if outputs is not None:
            entry = self._parts.definitions.current(tx).entries.get(run.workflow)
            may_restart = entry is not None and entry.mode == "active"
            changes |= {"state": state or run.state, "outputs": outputs}
            runs.complete(tx, entry.workflow if entry else workflow, run, may_restart, **changes)
            self._release_workspace(tx, job)
            return None
        tx.runs.update(run, **changes | (runs.enter(tx, workflow, run, state) if state else {}))
        gates.after_transition(tx, run, job.mail)
        return next_job(tx, self._parts, run)

    def _fail(self, tx: Tx, job: Job, error: dict[str, Any]) -> Job | None:
        run = job.run
        tx.mail.update(job.mail, status="failed", error=error, ended_at=tx.now)
        tx.runs.update(run, open_mail=None, last_failed=True, status="failed", updated_at=tx.now)
        gates.after_transition(tx, run, job.mail)
        groups.give_up_places(tx, run)
        runs.tell_parent(tx, run, "child-failed")
        return next_job(tx, self._parts, run)

    def _park(self, tx: Tx, job: Job) -> Job | None:
        # If a step was roused during the walk, the mail stays running and is walked again.
        tx.mail.update_where({"id": job.mail.id, "pokes": job.mail.pokes}, status="parked")
        return next_job(tx, self._parts, job.run)

    def _release_workspace(self, tx: Tx, job: Job) -> None:
        actions, release = self._parts.settings.toolbox.actions, self._parts.settings.release_workspace
        used = (actions[name] for name in job.workflow.actions_used if name in actions)
        if release and any(action.capability in ("workspace", "agent") for action in used):
            tx.afterwards.append(lambda: self._parts.in_background(release(job.run.id, job.mail.life)))


def _failure(message: str) -> Failure:
    return Failure({"message": message, "step": "", "path": ""})
