"""Rows fetched ahead for a whole batch, so that its units need no query each."""

from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

R = TypeVar("R")


class Preloaded(Generic[R]):
    """For each of some values of one column, every row that also has the `fixed` values."""

    def __init__(self, column: str, fixed: Mapping[str, Any], wanted: Iterable[Any], rows: list[R]) -> None:
        self._column = column
        self._fixed = fixed.items()
        self._groups: dict[Any, list[R]] = {value: [] for value in wanted}
        self._value_by_id = {vars(row).get("id", id(row)): vars(row)[column] for row in rows}
        for row in rows:
            if (group := self._groups.get(vars(row)[column])) is None:
                # The value was not storable as it stood, so no absence can be trusted.
                self._groups.clear()
                break
            group.append(row)

    def take(self, match: Mapping[str, Any]) -> list[R] | None:
        """None if it cannot tell. Each group is given once, since its taker may change the rows."""
        if match.get(self._column) not in self._groups or not self._fixed <= match.items():
            return None
        if isinstance(match.get("status"), tuple):
            return None
        return [row for row in self._groups.pop(match[self._column]) if match.items() <= vars(row).items()]

    def forget(self, before: Mapping[str, Any], after: Mapping[str, Any] | None) -> None:
        """Told of each write: what is known of the rows as they were, and their new values unless deleted."""
        groups = self._groups
        if "id" in before:
            groups.pop(self._value_by_id.get(before["id"]), None)
        else:
            while self._value_by_id:
                groups.pop(self._value_by_id.popitem()[1], None)
        if after is None or (self._fixed and any(after.get(n, value) != value for n, value in self._fixed)):
            return
        # The rows may now belong to a group that lacks them.
        if self._column in after or self._column in before:
            groups.pop(after[self._column] if self._column in after else before[self._column], None)
        else:
            groups.clear()
