"""Printing. Text from an issue or a file is never taken for markup, and cannot steer a terminal."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from orchestrator.terminal import CONTROL, harmless, one_line

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_WIDEST_CELL = 80


class Failure(Exception):
    """Ends the command with this message and no traceback: status 1, or 2 for wrong usage."""

    def __init__(self, message: str, status: int = 1, *, placed: bool = False) -> None:
        """A `placed` message already starts with its file and severity."""
        super().__init__(message if placed else f"error: {message}")
        self.status = status


def say(text: str = "") -> None:
    print(harmless(text))


def complain(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def as_json(value: Any, indent: int | None = 2) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def say_json(value: Any) -> None:
    print(as_json(value))


def say_table(
    headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str, more: object = None
) -> None:
    """One line a row whatever the terminal's width, so that an id can be copied and `grep` works."""
    from rich.cells import cell_len

    cells = [[_cut(one_line(cell)) for cell in row] for row in rows]
    if not cells:
        return say(empty)
    table = [[heading.upper() for heading in headings], *cells]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())
    return complain("There are more; raise --limit to see them.") if more else None


def say_fields(fields: dict[str, Any]) -> None:
    """Those that have a value, one a line."""
    shown = {name: value for name, value in fields.items() if value}
    width = max(map(len, shown), default=0) + 1
    for name, value in shown.items():
        say(f"{name + ':':<{width}} {one_line(value) if isinstance(value, str) else as_json(value, None)}")


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
