"""`treadle schema` and `treadle actions`, which both come from the declarations."""

from __future__ import annotations

import json
import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.configuration import read_toolbox
from orchestrator.cli.output import AsJson, Failure, one_line, say, say_json, say_table

if TYPE_CHECKING:
    from orchestrator.sdk import Action

Schema = dict[str, Any]


def schema(as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of workflow files, for editors."""
    from orchestrator.language.schema import workflow_schema

    say_json(workflow_schema(read_toolbox(None).actions))


def actions(
    name: Annotated[str, typer.Argument(help="An action or a family, such as issue, to show in full.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the actions that steps can use, or describe some."""
    from orchestrator.language.yaml_reader import nearest

    known = read_toolbox(None).actions
    chosen = [one for one in known.values() if name in ("", one.name, one.name.partition(".")[0])]
    if not chosen:
        raise Failure(
            f"there is no action `{name}`{nearest(name, known) or '; `treadle actions` lists them'}"
        )
    if as_json:
        say_json({"items": list(map(_described, chosen))})
    elif name:
        say("\n\n".join(_in_full(_described(action)) for action in chosen))
    else:
        say_table(("action", "does"), ((one.name, one.summary.partition("\n")[0]) for one in chosen), "")


def _described(action: Action) -> dict[str, Any]:
    return {
        "name": action.name,
        "summary": action.summary,
        "capability": action.capability,
        "effect": "varies" if callable(action.effect) else action.effect.name.lower(),
        "inputs": action.inputs.model_json_schema(),
        "outputs": action.outputs.model_json_schema(mode="serialization"),
    }


def _in_full(action: dict[str, Any]) -> str:
    lines = [action["name"], textwrap.indent(action["summary"], "  ")]
    if action["capability"]:
        lines.append(f"  Needs: {action['capability']}")
    for title in ("inputs", "outputs"):
        model = action[title]
        if fields := model.get("properties"):
            lines.append(f"\n  {title.capitalize()}:")
        for name, field in (fields or {}).items():
            notes = [_type_of(field)]
            if title == "inputs" and name in model.get("required", ()):
                notes.append("required")
            elif title == "inputs" and field.get("default") not in (None, ""):
                notes.append(f"default {json.dumps(field['default'])}")
            lines.append(f"    {name} ({', '.join(notes)})  {one_line(field.get('description'))}".rstrip())
    return "\n".join(lines)


def _type_of(field: Schema) -> str:
    if "enum" in field:
        return " | ".join(map(str, field["enum"]))
    if "anyOf" in field:
        return " | ".join(_type_of(one) for one in field["anyOf"] if one.get("type") != "null")
    if field.get("type") == "array":
        return f"list of {_type_of(field.get('items', {}))}"
    return "map" if "$ref" in field or field.get("type") == "object" else str(field.get("type", "any"))
