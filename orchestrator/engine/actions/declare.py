"""Declaring an action that changes only the store, and so commits together with its record."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from pydantic import ConfigDict

from orchestrator.sdk import Action, Effect, Model

if TYPE_CHECKING:
    from orchestrator.engine.mailbox import Job
    from orchestrator.engine.parts import Parts
    from orchestrator.store.tables import RunRow
    from orchestrator.store.transaction import Tx


class AnyKeys(Model):
    model_config = ConfigDict(extra="allow")

    def others(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Nothing(Model):
    pass


@dataclass(frozen=True, slots=True)
class Wait:
    """Parks the step. It is called again, with `on` as its `waits_for`, when roused or at `until`."""

    on: Any
    until: float | None = None


@dataclass(frozen=True, slots=True)
class StoreStep:
    tx: Tx
    parts: Parts
    job: Job
    path: str
    waits_for: Any
    """What it last waited on, in this attempt of the transition or an earlier one."""
    resumed: bool
    """It waited in this attempt."""

    @property
    def run(self) -> RunRow:
        return self.job.run


class StoreAction(Action):
    """Its `perform` is `def f(step: StoreStep, inputs: SomeModel) -> OtherModel | Wait`."""


def store_action(
    name: str, effect: Effect = Effect.REPEATABLE
) -> Callable[[Callable[..., Any]], StoreAction]:
    def declare(perform: Callable[..., Any]) -> StoreAction:
        _, inputs, returned = inspect.get_annotations(perform, eval_str=True).values()
        return StoreAction(name, inputs, (get_args(returned) or [returned])[0], perform, effect)

    return declare
