"""A declared model's fields in words, for `treadle actions` and the manual's reference."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, NoDefault
from pydantic_core.core_schema import WithDefaultSchema

Schema = dict[str, Any]

_UNITS = {"d": 86400, "h": 3600, "m": 60}


@dataclass(frozen=True, slots=True)
class Described:
    name: str
    """A nested field's is its path, such as `files[].path` or `actors.NAME.token`."""
    type: str
    required: bool
    default: str
    """As it would be written, or '' if it is empty."""
    meaning: str


class _WithMadeDefaults(GenerateJsonSchema):
    def get_default_value(self, schema: WithDefaultSchema) -> Any:
        """Pydantic leaves out a default that a factory makes. A model's shows in its own fields."""
        factory: Any = schema.get("default_factory")
        made = factory() if factory else schema.get("default", NoDefault)
        return NoDefault if isinstance(made, BaseModel) else made


def describe_inputs(model: type[BaseModel]) -> list[Described]:
    return _describe(model, "validation")


def describe_outputs(model: type[BaseModel]) -> list[Described]:
    return [
        Described(one.name, one.type, False, "", one.meaning) for one in _describe(model, "serialization")
    ]


def _describe(model: type[BaseModel], mode: JsonSchemaMode) -> list[Described]:
    schema = model.model_json_schema(mode=mode, schema_generator=_WithMadeDefaults)
    models = {name: one for name, one in schema.get("$defs", {}).items() if name != "Secret"}
    # A model that holds its own kind is only a reference to its definition.
    return list(_fields(models.pop(_model_name(schema), schema), "", models))


def _fields(model: Schema, prefix: str, unvisited: dict[str, Schema]) -> Iterator[Described]:
    for name, field in model.get("properties", {}).items():
        # Pydantic drops a field's description where it repeats its model's.
        meaning = field.get("description") or unvisited.get(_model_name(field), {}).get("description", "")
        required = name in model.get("required", ())
        yield Described(
            prefix + name, _type_of(field), required, _default_of(field), " ".join(meaning.split())
        )
        yield from _inside(field, prefix + name, unvisited)


def _inside(field: Schema, path: str, unvisited: dict[str, Schema]) -> Iterator[Described]:
    if (name := _model_name(field)) in unvisited:
        rest = {other: model for other, model in unvisited.items() if other != name}
        yield from _fields(unvisited[name], f"{path}.", rest)
    for choice in field.get("anyOf", ()):
        yield from _inside(choice, path, unvisited)
    for key, step in (("items", "[]"), ("additionalProperties", ".NAME")):
        if isinstance(field.get(key), dict):
            yield from _inside(field[key], path + step, unvisited)


def _model_name(field: Schema) -> str:
    return str(field.get("$ref", "")).rpartition("/")[2]


def _type_of(field: Schema) -> str:
    if "enum" in field or "const" in field:
        return " | ".join(str(value) for value in field.get("enum") or [field["const"]] if value != "")
    if "anyOf" in field:
        return " | ".join(_type_of(one) for one in field["anyOf"] if one.get("type") != "null")
    if field.get("type") == "array":
        return f"list of {_type_of(field.get('items', {}))}"
    if field.get("format") in ("path", "time-span"):
        return "path" if field["format"] == "path" else "duration"
    if _model_name(field) == "Secret":
        return "secret"
    if isinstance(values := field.get("additionalProperties"), dict) and _type_of(values) != "map":
        return f"map of {_type_of(values)}"
    return "map" if "$ref" in field or field.get("type") == "object" else str(field.get("type", "any"))


def _default_of(field: Schema) -> str:
    value = field.get("default")
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, str):
        return value
    if _type_of(field) == "duration":
        unit = next((unit for unit, seconds in _UNITS.items() if value and value % seconds == 0), "s")
        return f"{value / _UNITS.get(unit, 1):g}{unit}"
    return json.dumps(value)
