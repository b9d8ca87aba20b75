"""A Markdown workflow's transition: its `context`, one agent turn on the file's body, and its `then`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from orchestrator.language.action_checks import check_permitted, only_reads
from orchestrator.language.build import Use
from orchestrator.language.expressions import compile_prompt
from orchestrator.language.model import Arguments, Place, Scope, Step, Value
from orchestrator.language.reader import Path
from orchestrator.language.references import Outputs, Sight
from orchestrator.language.steps import Body, StepCompiler, outputs_of

_ID, _ACTION = "agent", "agent.run"


@dataclass(frozen=True)
class _Turn:
    prompt: Value
    settings: dict[str, Value]

    def render(self, scope: Scope) -> tuple[dict[str, Any], list[str]]:
        values = {name: value.render(scope) for name, value in self.settings.items()}
        return {"prompt": self.prompt.text(scope).strip(), **values}, []


def agent_steps(compiler: StepCompiler, body: Body, path: Path, sight: Sight) -> tuple[Step, ...]:
    reader, build, ranks = body.reader, compiler.build, Counter[str]()
    lines_before = reader.definition.file.text.removesuffix(reader.definition.prompt or "").count("\n")
    place = Place(reader.definition.file.label, lines_before + 1)
    body.ids[_ID] = place.line
    sight.hidden[_ID] = "the agent replies after `context`, so read it under `then`"
    context = compiler.compile(body, (*path, "context"), sight, ranks)
    for use in body.uses:
        if not only_reads(use):
            message = f"`context` may only read, and `{use.action.name}` writes; move the step to `then`"
            use.reader.error((*use.path, "uses"), message)
    arguments = _turn(compiler, body, path, sight, place)
    turn: tuple[Step, ...] = ()
    if action := build.toolbox.actions.get(_ACTION):
        use = Use(action, {}, reader, path)
        check_permitted(build, use)
        build.uses.append(use)
        turn = (Step(_ACTION, _ID, place, arguments, action, _ID),) if arguments else ()
    else:
        reader.error(path, f"a Markdown workflow needs the action `{_ACTION}`, which is not installed")
    sight.steps[_ID] = outputs_of(action) if action else Outputs(_ACTION, None)
    return context + turn + compiler.compile(body, (*path, "then"), sight, ranks)


def _turn(compiler: StepCompiler, body: Body, path: Path, sight: Sight, place: Place) -> Arguments | None:
    reader, build, text = body.reader, compiler.build, body.reader.definition.prompt or ""
    if not text.strip():
        reader.report_at(place, "there is no prompt; write it below the front matter")
    prompt = reader.attempt(lambda: compile_prompt(text, place.file, place.line))
    settings = {name: value for name in ("guidelines", "tools") if (value := reader.value((*path, name)))}
    for compiled in (prompt, *settings.values()):
        build.references.check(reader, compiled, sight)
    for entry in reader.entries((*path, "guidelines")):
        build.take_text("guidelines", reader, entry)
    return _Turn(prompt, dict(settings)) if prompt else None
