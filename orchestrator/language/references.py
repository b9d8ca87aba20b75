"""What a template can see where it is written, and the check of each name that it reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from orchestrator.language.event_names import fields_of
from orchestrator.language.expressions import Reference
from orchestrator.language.reader import Reader
from orchestrator.language.yaml_reader import nearest
from orchestrator.sdk.event_fields import BATCH_FIELDS

RULE_NAMES = frozenset({"event", "repo", "vars"})
STEP_NAMES = RULE_NAMES | {"run", "steps", "inputs"}

_FIELDS = {
    "run": ("id", "workflow", "key", "state", "parent", "url"),
    "repo": ("source", "id", "owner", "name", "fullName", "cloneUrl", "defaultBranch"),
    "error": ("message", "step", "timedOut", "inDoubt"),
}
_ELSEWHERE = {
    "item": "it exists only inside a `foreach`",
    "index": "it exists only inside a `foreach`",
    "error": 'it exists only in `onFailure` and in steps with `if: "{{ failure() }}"`',
    "run": "no run has been chosen yet",
    "inputs": "no run has been chosen yet",
    "secrets": "templates never see secrets, so name them in the `secrets` of an `exec` step",
    "env": "templates never see the environment, so use `vars`",
    "github": "use `event` or `repo`",
}

Read = tuple[Reader, Reference]


@dataclass(frozen=True, slots=True)
class Outputs:
    uses: str
    names: tuple[str, ...] | None
    """None if there may be any."""


@dataclass
class Sight:
    names: frozenset[str]
    events: tuple[str, ...] | None = None
    """None if the event may be any."""
    batched: bool = False
    inputs: tuple[str, ...] | None = None
    """None if they are not known here."""
    steps: dict[str, Outputs] = field(default_factory=dict)
    hidden: dict[str, str] = field(default_factory=dict)
    """Ids that are written nearby but cannot be read here, each with the reason."""
    for_caller: dict[Any, Read] | None = None
    """Inside a named action: the reads that only its callers can answer."""

    def inner(self, *names: str) -> "Sight":
        return replace(self, names=self.names.union(names), steps=dict(self.steps), hidden=dict(self.hidden))


class References:
    """Checks reads, and remembers those that concern the whole workflow."""

    def __init__(self) -> None:
        self.event_fields: set[str] = set()
        self.vars: list[Read] = []

    def note(self, references: Iterable[Reference]) -> None:
        for root, *rest in (reference.path for reference in references):
            if root == "event":
                # A batch holds whole events.
                self.event_fields.add(str(rest[0]) if rest and rest[0] != "batch" else "*")

    def check(self, reader: Reader, compiled: Any, sight: Sight) -> None:
        """`compiled` is a compiled template of any kind, or None."""
        if compiled is not None:
            self.note(compiled.references)
            for reference in compiled.references:
                self.check_one(reader, reference, sight)

    def check_one(self, reader: Reader, reference: Reference, sight: Sight) -> None:
        root, name, part = (*reference.path, None, None)[:3]
        if sight.for_caller is not None and _is_callers(root, name, sight):
            sight.for_caller[reference.path, reference.place] = (reader, reference)
        elif root == "steps" and name is not None and name not in sight.steps:
            reader.report_at(reference.place, _no_step(str(name), sight))
        elif not reference.guarded:
            if root == "vars" and name is not None:
                self.vars.append((reader, reference))
            if doubt := _doubt(str(root), name, part, sight):
                reader.report_at(reference.place, doubt, "warning")


def _is_callers(root: Any, name: Any, sight: Sight) -> bool:
    if root == "steps":
        return name not in sight.steps and name not in sight.hidden
    return root == "event" or root not in sight.names or (root == "inputs" and sight.inputs is None)


def _no_step(name: str, sight: Sight) -> str:
    if "steps" not in sight.names:
        return f"`steps.{name}` cannot be read here, since no step has run yet"
    if name in sight.hidden:
        return f"`steps.{name}` cannot be read here; {sight.hidden[name]}"
    if dashed := next((id for id in sight.steps if id.startswith(f"{name}-")), None):
        return f"`steps.{dashed}` reads as a subtraction; write `steps['{dashed}']`, or use `_` in the id"
    hint = nearest(name, sight.steps) or "; give a step above that `id`, or keep the value with `state.var`"
    return f"no earlier step has the id `{name}`{hint}"


def _doubt(root: str, name: Any, part: Any, sight: Sight) -> str:
    if root not in sight.names:
        if root in _ELSEWHERE:
            return f"`{root}` does not exist here; {_ELSEWHERE[root]}"
        if root in sight.steps:
            return f"`{root}` does not exist here; did you mean `steps.{root}`?"
        return f"`{root}` does not exist here{_hint(root, sorted(sight.names))}"
    if not isinstance(name, str):
        return ""
    if root == "event":
        return _doubt_event(name, sight)
    if root == "steps":
        outputs = sight.steps[name]
        if isinstance(part, str) and outputs.names is not None and part not in outputs.names:
            direct = f"; read it as `steps.{name}.<output>`, with no `.outputs`" if part == "outputs" else ""
            return f"`{outputs.uses}` has no output `{part}`{direct or _hint(part, outputs.names)}"
        return ""
    known: Mapping[str, tuple[str, ...] | None] = {**_FIELDS, "inputs": sight.inputs}
    fields = known.get(root)
    return (
        f"`{root}` has no `{name}`{_hint(name, fields)}" if fields is not None and name not in fields else ""
    )


def _doubt_event(name: str, sight: Sight) -> str:
    if sight.events is None or (fields := fields_of(sight.events)) is None or name in fields:
        return ""
    if name in BATCH_FIELDS:
        return "" if sight.batched else f"`event.{name}` exists only in a transition with `debounce`"
    return f"`{'` or `'.join(sight.events)}` has no field `{name}`{_hint(name, sorted(fields))}"


def _hint(name: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    return nearest(name, choices) or (f"; there are {', '.join(choices)}" if choices else "; it has none")
