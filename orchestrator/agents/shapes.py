"""The `output` of a structured turn: a scalar names a type, a map is an object, a list of one is an array."""

from typing import Any

from orchestrator.sdk import StepFailed

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}
_SYNONYMS = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean"}


def json_schema(shape: Any, where: str = "output") -> dict[str, Any]:
    """Raises ValueError for a shape that is not one."""
    if isinstance(shape, dict) and shape:
        fields = {name: json_schema(part, f"{where}.{name}") for name, part in shape.items()}
        return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
    if isinstance(shape, list) and len(shape) == 1:
        return {"type": "array", "items": json_schema(shape[0], f"{where}[]")}
    if isinstance(shape, str) and (name := _SYNONYMS.get(shape.lower(), shape.lower())) in _TYPES:
        return {"type": name}
    raise ValueError(
        f"{where} is {str(shape)[:40]!r}; write {', '.join(_TYPES)}, a map of fields, or a list of one shape"
    )


def conform(answer: Any, schema: dict[str, Any], where: str = "the answer") -> Any:
    """The declared parts of an agent's answer, or StepFailed naming the first that is wrong."""
    kind = schema["type"]
    if kind == "object" and isinstance(answer, dict):
        if missing := [name for name in schema["required"] if name not in answer]:
            raise _misfit(f"{where} lacks {', '.join(missing)}")
        prefix = "" if where == "the answer" else f"{where}."
        return {
            name: conform(answer[name], part, prefix + name) for name, part in schema["properties"].items()
        }
    if kind == "array" and isinstance(answer, list):
        return [conform(item, schema["items"], f"{where}[{index}]") for index, item in enumerate(answer)]
    if kind == "integer" and isinstance(answer, float) and answer.is_integer():
        return int(answer)
    if type(answer) in _TYPES.get(kind, ()):
        return answer
    raise _misfit(f"{where} should be of type {kind}, but is {repr(answer)[:200]}")


def _misfit(problem: str) -> StepFailed:
    return StepFailed(f"the agent's answer does not fit `output`: {problem}; retry, or sharpen the prompt")
