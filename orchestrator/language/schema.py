"""The JSON Schema of definition files, for editors. It is derived from what the compiler itself checks."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic.json_schema import models_json_schema

from orchestrator.language import syntax
from orchestrator.language.event_names import open_families
from orchestrator.sdk import Action, Model
from orchestrator.sdk.event_fields import EVENT_FIELDS

Schema = dict[str, Any]

_DIGITS = {"type": "string", "pattern": r"^\s*[-+]?[0-9.]+\s*$"}
_NOTES = ("description", "default")


def workflow_schema(actions: Mapping[str, Action]) -> Schema:
    inputs: dict[str, type[Model]] = {name: action.inputs for name, action in sorted(actions.items())}
    inputs |= {"foreach": syntax.Foreach, "parallel": syntax.Parallel}
    _, parts = _definitions([syntax.Workflow, syntax.SharedAction, syntax.State], "", _ref("Nothing"))
    references, models = _definitions(inputs.values(), "with.", _ref("Template"))
    calls = []
    for name, model in inputs.items():
        then: Schema = {"properties": {"with": references[model]}}
        if any(field.is_required() for field in model.model_fields.values()):
            then["required"] = ["with"]
        else:
            then["properties"]["with"] = {"anyOf": [references[model], _ref("Nothing")]}
        calls.append({"if": _has("uses", name), "then": then})
    for caller in (parts["Step"], parts["Watch"]):
        caller["allOf"] = [_ref("Call")]
        # Any name is allowed, since a workflow may define its own actions.
        known = [{"const": name, "description": action.summary} for name, action in sorted(actions.items())]
        caller["properties"]["uses"] = {
            "anyOf": [*known, {"enum": ["foreach", "parallel"]}, {"type": "string"}]
        }
    parts["States"]["additionalProperties"] = {"anyOf": [_ref("State"), _ref("Nothing")]}
    for handler in (parts["Workflow"], parts["State"]):
        handler["properties"]["on"]["propertyNames"] = _ref("Event")
    parts["Rule"]["properties"]["event"]["anyOf"] = [_ref("Event"), {"type": "array", "items": _ref("Event")}]
    families = "|".join(open_families())
    shared = {
        "Nothing": {"type": "null"},
        "Template": {"type": "string", "pattern": r"\{[{%]"},
        "Event": {
            "anyOf": [{"enum": list(EVENT_FIELDS)}, {"type": "string", "pattern": rf"^({families}):\S+$"}]
        },
        "Call": {"allOf": calls},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Treadle workflow",
        "if": _has("kind", "Action"),
        "then": _ref("SharedAction"),
        "else": _ref("Workflow"),
        "$defs": shared | parts | models,
    }


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _has(field: str, value: str) -> Schema:
    return {"properties": {field: {"const": value}}, "required": [field]}


def _definitions(
    models: Iterable[type[Model]], prefix: str, stand_in: Schema
) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """A reference to each model, and the definitions. `stand_in` may be written for any field."""
    references, schema = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)], ref_template=f"#/$defs/{prefix}{{model}}"
    )
    definitions = {prefix + name: _loosen_inside(part, stand_in) for name, part in schema["$defs"].items()}
    return {model: reference for (model, _), reference in references.items()}, definitions


def _loosen(schema: Schema, stand_in: Schema) -> Schema:
    """Adds the other spellings that the loader accepts, which pydantic's schema does not show."""
    notes = {key: schema[key] for key in _NOTES if key in schema}
    strict = _loosen_inside({key: value for key, value in schema.items() if key not in notes}, stand_in)
    if not strict:
        return notes
    forms = strict["anyOf"] if strict.keys() == {"anyOf"} else [strict]
    kind = strict.get("type")
    if kind == "string" and not strict.keys() & {"enum", "const"}:
        forms.append({"type": "number"})
    elif kind in ("integer", "number"):
        forms.append(_DIGITS)
    elif kind == "boolean":
        forms.append({"enum": ["true", "false", "yes", "no", "on", "off"]})
    elif kind == "array" and "items" in strict:
        forms.append(strict["items"])
    return {**notes, "anyOf": [*forms, stand_in]}


def _loosen_inside(schema: Schema, stand_in: Schema) -> Schema:
    loose = {key: value for key, value in schema.items() if key != "title"}
    if "properties" in schema:
        loose["properties"] = {name: _loosen(part, stand_in) for name, part in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            loose[key] = _loosen(schema[key], stand_in)
    if "anyOf" in schema:
        loose["anyOf"] = [_loosen(member, stand_in) for member in schema["anyOf"]]
    return loose
