"""GitHub's API description, as githubkit's generated client and models hold it."""

import re
import typing
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import orjson
from githubkit_schemas import v2022_11_28 as version
from githubkit_schemas.v2022_11_28 import models
from pydantic import BaseModel, TypeAdapter, ValidationError

API_VERSION = "2022-11-28"
_FILLERS = {str: "x", int: 0, float: 0, bool: False, datetime: "2026-01-01T00:00:00Z", Any: None}


@dataclass(frozen=True)
class Operation:
    method: str
    route: str
    query: frozenset
    choices: dict
    body: str
    answer: str

    def check_request(self, query, body):
        """Raises ValueError for a parameter or a field that GitHub does not describe."""
        for name, value in query.items():
            if name not in self.query or value not in self.choices.get(name, [value]):
                raise ValueError(f"the query has {name}={value}")
        if self.body and body is not None:
            _adapter(_type(self.body)).validate_json(orjson.dumps(body))
            if _shape(_type(self.body), body, fill=False) != body:
                raise ValueError(f"the body has a field that is not described: {body}")
        elif body is not None:
            raise ValueError("the request takes no body")


@cache
def _source(group):
    return (Path(version.__file__).parent / "rest" / f"{group}.py").read_text(encoding="utf-8")


@cache
def operation(name):
    """By githubkit's name for it, such as `issues.create_comment`."""
    group, function = name.split(".")
    source = _source(group)
    start = source.rindex(f"\n    def {function}(")
    code = source[start : source.index("\n    async def ", start)]

    def found(pattern):
        match = re.search(pattern, code, re.DOTALL)
        return match[1] if match else ""

    literals = re.findall(r"(\w+?)_?: Missing\[\s*Literal\[(.*?)\]", code, re.DOTALL)
    return Operation(
        method=found(r'\.request\(\s*"(\w+)"'),
        route=found(r'url = \(?\s*f?"(.*?)"'),
        query=frozenset(re.findall(r'"(\w+)":', found(r"params = \{(.*?)\}"))),
        choices={parameter: re.findall(r'"(.*?)"', values) for parameter, values in literals},
        body=found(r"type_validate_python\(\s*(.*?),\s*json,?\s*\)"),
        answer=found(r"response_model=(.*?),\n {8,12}[e)]"),
    )


def described(type_name, value):
    """The value cut to the described fields, with required ones that nobody reads filled in, and validated.

    So the connector can only come to depend on what GitHub says it sends.
    """
    shaped = _shape(_type(type_name), value, fill=True)
    _adapter(_type(type_name)).validate_python(shaped)
    return shaped


def webhook_type(kind, action):
    return "Webhook" + f"{kind}_{action}".title().replace("_", "")


@cache
def _type(expression):
    names = {name: getattr(models, name) for name in re.findall(r"\b(?!Union|None)[A-Z]\w+", expression)}
    return eval(f"({expression})", {"Union": typing.Union, **names})


_adapter = cache(TypeAdapter)


@cache
def _fields(model):
    return [(f.alias or name, f.annotation, f.is_required()) for name, f in model.model_fields.items()]


@cache
def _members(annotation):
    if get_origin(annotation) is Annotated:
        return _members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for argument in get_args(annotation) for member in _members(argument)]
    return [annotation]


def _is_model(annotation):
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _shape(annotation, value, fill):
    if isinstance(value, dict):
        fitting = [member for member in _members(annotation) if _is_model(member)]
    elif isinstance(value, list):
        fitting = [member for member in _members(annotation) if get_origin(member) is list]
    else:
        return value
    shaped = value
    for member in fitting:
        shaped = _shape_as(member, value, fill)
        if len(fitting) == 1 or _is_valid(member, shaped):
            break
    return shaped


def _shape_as(member, value, fill):
    if isinstance(value, list):
        return [_shape(get_args(member)[0], item, fill) for item in value]
    shaped = dict(value) if member.model_config.get("extra") == "allow" else {}
    for key, annotation, required in _fields(member):
        if key in value:
            shaped[key] = _shape(annotation, value[key], fill)
        elif required and fill:
            shaped[key] = _filler(annotation)
    return shaped


def _is_valid(annotation, value):
    try:
        _adapter(annotation).validate_python(value)
    except ValidationError:
        return False
    return True


@cache
def _filler(annotation):
    first, *_ = members = _members(annotation)
    if NoneType in members or None in members:
        return None
    if get_origin(first) is Literal:
        return get_args(first)[0]
    if get_origin(first) is list:
        return []
    return _shape_as(first, {}, fill=True) if _is_model(first) else _FILLERS[first]
