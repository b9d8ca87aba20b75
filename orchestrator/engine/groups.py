"""Concurrency groups: a run goes when it is first in every group that it has a place in."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orchestrator.store.tables import RunRow
    from orchestrator.store.transaction import Tx


def take_places(tx: Tx, run: RunRow) -> None:
    """Joins the back of each of its groups, unless it is there already."""
    if run.groups and not tx.places.first(run_id=run.id):
        for group in run.groups:
            tx.places.insert(group=group, run_id=run.id)


def must_wait(tx: Tx, run: RunRow) -> bool:
    places = tx.places.all(run_id=run.id) if run.groups else []
    return any(tx.places.get(group=place.group).run_id != run.id for place in places)


def give_up_places(tx: Tx, run: RunRow) -> None:
    if run.groups:
        tx.places.delete(run_id=run.id)
    for group in run.groups:
        if head := tx.places.first(group=group):
            tx.wake(f"run:{head.run_id}")
