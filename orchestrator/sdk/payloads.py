"""Reading a provider's JSON, in which nearly any field may be null, missing or of another type."""

from typing import Any

Json = dict[str, Any]


def part(holder: Any, *keys: str) -> Json:
    """The object under these keys, or an empty one."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def text(holder: Json, key: str) -> str:
    """Text, or a whole number as text, or ''."""
    value = holder.get(key)
    return str(value) if isinstance(value, str | int) else ""


def entries(value: Any) -> list[Json]:
    """The objects of a list, or none."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
