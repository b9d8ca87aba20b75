"""Removing what has outlived its use, a batch at a time.

Each sweep is a unit that takes the cursor that it last returned, and returns None when it is through.
"""

import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam, func, literal_column, select
from sqlmodel import col

from orchestrator.store.rows import constant
from orchestrator.store.tables import DefinitionRow, EventRow, FactRow, MailRow, RunRow, StrayRow
from orchestrator.store.transaction import Tx

_LOOK_AT = 200
_MOST_RUNS_REMOVED = 50
_ITEM_SEEN = re.compile(r"(seen:.*:[0-9a-f]{24}):[0-9a-f]{24}")


def sweep_runs(tx: Tx, cursor: str, before: float) -> str | None:
    """A run goes with its whole family, since any member may count the others or read their artifacts."""
    columns = col(RunRow.id), col(RunRow.parent_id), col(RunRow.created_at), col(RunRow.ended_at)
    page, allowance = _page(tx, select(*columns), columns[0], cursor), _MOST_RUNS_REMOVED
    for run_id, parent_id, created_at, ended_at in page:
        if created_at >= before:
            return None
        if parent_id is None and ended_at is not None and ended_at < before:
            family = _family_if_over(tx, run_id, before)
            for member in family[:allowance]:
                _remove_run(tx, member)
            allowance -= len(family)
            if allowance <= 0:
                return cursor
        cursor = run_id
    return cursor if page else None


def sweep_events(tx: Tx, cursor: str, before: float) -> str | None:
    """An event stays for as long as a run that it reached, and a delivery as long as any of its events."""
    columns = col(EventRow.id), col(EventRow.received_at), col(EventRow.delivery_id)
    page = _page(tx, select(*columns), columns[0], cursor)
    for event_id, received_at, delivery_id in page:
        if received_at >= before:
            return None
        if not tx.mail.count(event_id=event_id):
            tx.events.delete(id=event_id)
            if delivery_id and not tx.events.count(delivery_id=delivery_id):
                tx.deliveries.delete(id=delivery_id)
    return page[-1][0] if page else None


def sweep_strays(tx: Tx, cursor: str, before: float) -> str | None:
    oldest = _page(tx, select(col(StrayRow.id), col(StrayRow.at)), col(StrayRow.id), 0)
    expired = [stray_id for stray_id, at in oldest if at < before]
    for stray_id in expired:
        tx.strays.delete(id=stray_id)
    return cursor if len(expired) == _LOOK_AT else None


def sweep_facts(tx: Tx, cursor: str, before: float, prefix: str) -> str | None:
    """Facts of no run, under one prefix, that have not been set since."""
    columns = col(FactRow.name), col(FactRow.run_id), col(FactRow.at)
    page = _page(tx, select(*columns), columns[0], cursor or prefix)
    for name, run_id, at in page:
        if not name.startswith(prefix):
            return None
        if run_id or at >= before:
            continue
        # A watch that forgot an item would start a run for it again. Its baseline is set at every poll.
        item = _ITEM_SEEN.fullmatch(name)
        if not (item and tx.fact(item[1])):
            tx.facts.delete(name=name)
    return page[-1][0] if page else None


def sweep_definitions(tx: Tx, cursor: str, before: float, in_force: Collection[str]) -> str | None:
    """A version goes once it was replaced before its workflow's oldest remaining run began."""
    newer = tx.definitions.shape.table.alias("newer")
    replaced_at = select(func.min(newer.c.activated_at)).where(
        newer.c.workflow == DefinitionRow.workflow, newer.c.activated_at > DefinitionRow.activated_at
    )
    versions = select(col(DefinitionRow.hash), col(DefinitionRow.workflow), replaced_at.scalar_subquery())
    page = _page(tx, versions, col(DefinitionRow.hash), cursor)
    for digest, workflow, replaced in page:
        if replaced is not None and replaced < before and digest not in in_force:
            oldest = tx.runs.first(workflow=workflow)
            if oldest is None or oldest.created_at > replaced:
                tx.definitions.delete(hash=digest)
    return page[-1][0] if page else None


def _page(tx: Tx, rows: Any, key: Any, after: object) -> list[Any]:
    return tx.select(rows.where(key > after).order_by(key).limit(literal_column(str(_LOOK_AT))))


def _family_if_over(tx: Tx, root: str, before: float) -> list[str]:
    """Deepest first, so that a family which takes several batches is found again from its root."""
    members = tx.runs.project("family", _family, root=root)
    if any(ended_at is None or ended_at >= before or busy for _, ended_at, busy in members):
        return []
    return [run_id for run_id, _, _ in members]


def _family() -> Any:
    columns = col(RunRow.id), col(RunRow.ended_at), col(RunRow.depth)
    family = select(*columns).where(col(RunRow.id) == bindparam("root")).cte("family", recursive=True)
    family = family.union_all(select(*columns).where(col(RunRow.parent_id) == family.c.id))
    # A cancelled run has ended, but its onCancel steps may not have.
    open_mail = col(MailRow.status).in_([constant(status) for status in ("queued", "running", "parked")])
    busy = select(func.count()).where(col(MailRow.run_id) == family.c.id, open_mail).scalar_subquery()
    return select(family.c.id, family.c.ended_at, busy).order_by(family.c.depth.desc())


def _remove_run(tx: Tx, run_id: str) -> None:
    for mail in tx.mail.all(run_id=run_id):
        tx.steps.delete(mail_id=mail.id)
    contents = {artifact.hash for artifact in tx.artifacts.all(run_id=run_id)}
    owned = tx.mail, tx.notes, tx.gates, tx.correlations, tx.timers, tx.places, tx.facts, tx.transcripts
    for rows in (*owned, tx.artifacts):
        rows.delete(run_id=run_id)
    for digest in contents:
        if not tx.artifacts.count(hash=digest):
            tx.blobs.delete(hash=digest)
    tx.runs.delete(id=run_id)
