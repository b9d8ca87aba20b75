"""The store as workspaces, agents and artifacts use it."""

import hashlib
from collections.abc import Sequence
from typing import Any

from orchestrator.engine import correlations, mail
from orchestrator.engine.dispatch import dispatch
from orchestrator.engine.parts import Parts
from orchestrator.engine.router import route
from orchestrator.engine.scopes import event_scope
from orchestrator.sdk import StepFailed
from orchestrator.store.transaction import Tx

_LARGEST_ARTIFACT = 25_000_000


class Ledger:
    """Implements RunLedger."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._transact = parts.store.transact

    async def recall(self, run_id: str, life: int, name: str) -> Any:
        return await self._transact(lambda tx: tx.fact(f"run:{run_id}:{life}:{name}"))

    async def remember(self, run_id: str, life: int, name: str, value: Any) -> None:
        def unit(tx: Tx) -> None:
            tx.set_fact(f"run:{run_id}:{life}:{name}", value, run_id)
            # Only workspaces and the agents in them remember, and they are on this node's disk.
            self._parts.store.scheduler.prefer_this_node(tx, run_id)

        await self._transact(unit)

    async def transcribe(self, run_id: str, turn: str, entries: Sequence[dict[str, Any]]) -> None:
        masked = self._parts.settings.masker.value(list(entries))

        def unit(tx: Tx) -> None:
            for entry in masked:
                tx.transcripts.insert(run_id=run_id, turn=turn, at=tx.now, entry=entry)

        await self._transact(unit)
        self._parts.metrics.agent_cost(sum(entry.get("cost") or 0 for entry in entries))

    async def attach_container(self, run_id: str, name: str) -> None:
        ref = correlations.Ref("container", "", name)
        await self._transact(
            lambda tx: correlations.correlate(tx, tx.runs.get(id=run_id), ref, explicit=True)
        )

    async def report_lost(self, run_id: str, name: str) -> None:
        def unit(tx: Tx) -> None:
            roster, run = self._parts.definitions.current(tx), tx.runs.get(id=run_id)
            tx.note(run_id, "lost", f"the workspace {name} was lost")
            # No sender's access is at stake, so routing needs no look-up.
            event = mail.own_event(
                tx, "container.lost", {"container": name}, roster=roster.id, access="admin"
            )
            event.repo = run.repo
            answers = route(event, event_scope(event), roster, "")
            event.repo = None
            tx.events.update(event, decisions=dispatch(tx, event, answers))

        await self._transact(unit)

    async def redo_on_retry(self, run_id: str, markers: Sequence[str]) -> None:
        def unit(tx: Tx) -> None:
            run = tx.runs.get(id=run_id)
            records = tx.steps.all(mail_id=run.open_mail) if run.open_mail else []
            lost = [record.path for record in records if record.marker in markers and record.status == "done"]
            for record in records:
                if record.path in lost:
                    tx.steps.update(
                        record, status="failed", error={"message": "its work was lost"}, attempt=0
                    )
                elif record.status == "done" and any(path.startswith(f"{record.path}/") for path in lost):
                    tx.steps.update(record, status="running")

        await self._transact(unit)

    async def pause(self, run_id: str, reason: str) -> None:
        def unit(tx: Tx) -> None:
            tx.runs.update_where({"id": run_id}, paused=reason)
            tx.note(run_id, "paused", reason)

        await self._transact(unit)

    async def is_live(self, run_id: str, life: int) -> bool:
        def unit(tx: Tx) -> bool:
            if tx.runs.first(id=run_id, life=life, ended_at=None):
                return True
            return tx.mail.first(run_id=run_id, life=life, status=("queued", "running", "parked")) is not None

        return await self._transact(unit)

    async def read_artifact(self, run_id: str, name: str, version: int | None = None) -> bytes:
        def query(tx: Tx) -> bytes | None:
            artifact = tx.artifacts.last(
                run_id=run_id, name=name, **({"version": version} if version else {})
            )
            return bytes(tx.blobs.get(hash=artifact.hash).content) if artifact else None

        content = await self._parts.store.read(query)
        if content is None:
            which = f"version {version} of " if version else ""
            raise StepFailed(f"run {run_id} has no {which}artifact `{name}`; put it first, or set `run`")
        return content

    async def write_artifact(self, run_id: str, name: str, content: bytes) -> dict[str, Any]:
        if len(content) > _LARGEST_ARTIFACT:
            raise StepFailed(f"`{name}` is {len(content):,} bytes, over the limit of 25 MB for an artifact")
        digest = hashlib.sha256(content).hexdigest()

        def unit(tx: Tx) -> int:
            latest = tx.artifacts.last(run_id=run_id, name=name)
            if latest and latest.hash == digest:
                return latest.version
            if not tx.blobs.count(hash=digest):
                tx.blobs.insert(hash=digest, content=content)
            version = latest.version + 1 if latest else 1
            tx.artifacts.insert(
                run_id=run_id, name=name, version=version, hash=digest, size=len(content), at=tx.now
            )
            return version

        version = await self._transact(unit)
        url = f"{self._parts.settings.deployment.public_url}/api/v1/runs/{run_id}/artifacts/{digest}"
        return {"hash": digest, "version": version, "size": len(content), "url": url}
