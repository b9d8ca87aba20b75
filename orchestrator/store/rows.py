"""Reading and writing one table's rows by equality, at the speed of the bare driver.

Each shape of Core statement is compiled once and then run on the driver's connection. Rows are
plain objects with the fields of the table's class: read them, and change them with `update`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

import orjson
from sqlalchemy import (
    Boolean,
    ClauseElement,
    ColumnElement,
    Dialect,
    Table,
    bindparam,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.compiler import SQLCompiler
from sqlmodel import SQLModel

from orchestrator.store.preloaded import Preloaded
from orchestrator.store.tables import Json, Serial
from orchestrator.store.text import as_json

M = TypeVar("M", bound=SQLModel)
Match = Mapping[str, Any]
"""Column to value. None matches null, and `status` also takes a tuple of alternatives."""
_NO_MATCH: Match = {}
_WHERE = "where_"
_MOST_AMONG = 256
_LISTED = [f"v{n}" for n in range(_MOST_AMONG)]


class Connection(Protocol):
    dialect: Dialect
    """With positional parameters."""

    def execute(self, sql: str, parameters: Sequence[Any]) -> None:
        """Runs a statement, now or before the next query."""

    def query(self, sql: str, parameters: Sequence[Any]) -> Sequence[Sequence[Any]]: ...

    def roll_back_to(self, savepoint: str) -> None: ...


class Statement:
    """A Core statement compiled for one dialect."""

    def __init__(self, statement: ClauseElement, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect, compile_kwargs={"render_postcompile": False})
        assert isinstance(compiled, SQLCompiler)
        self.sql = compiled.string
        self.names = compiled.positiontup or []
        self._constants = {
            name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
        }

    def bind(self, values: Mapping[str, Any]) -> list[Any]:
        return [values[name] if name in values else self._constants[name] for name in self.names]


class _Write:
    """An insert, update or delete, whose parameters are its values and then its conditions."""

    def __init__(self, statement: Statement, json: frozenset[str]) -> None:
        self.sql = statement.sql
        self._values = [name for name in statement.names if not name.startswith(_WHERE)]
        self._matched = [name.removeprefix(_WHERE) for name in statement.names[len(self._values) :]]
        self._json = [rank for rank, name in enumerate(self._values) if name in json]

    def bind(self, values: Mapping[str, Any], match: Match) -> list[Any]:
        parameters = [*map(values.__getitem__, self._values), *map(match.__getitem__, self._matched)]
        for rank in self._json:
            if (value := parameters[rank]) is not None:
                parameters[rank] = as_json(value)
        return parameters


def constant(word: str) -> ColumnElement[Any]:
    """One of our own words, written into the SQL so that the planner can use a partial index."""
    assert word.isidentifier()
    return literal_column(f"'{word}'")


class Shape(Generic[M]):
    """What is known of a table without a connection."""

    def __init__(self, model: type[M], dialect: Dialect) -> None:
        # The model itself would validate and instrument each row, at many times the cost.
        self._plain_class = type(model.__name__, (), {})
        self.dialect = dialect
        self.table: Table = model.__table__  # type: ignore[attr-defined]
        columns = self.table.columns
        self.names = tuple(column.name for column in columns)
        self.revised = {"revision": columns.revision + literal_column("1")} if "revision" in columns else {}
        """What every change to a row also sets."""
        self.keys = tuple(column.name for column in self.table.primary_key)
        unique = [index.columns.keys() for index in self.table.indexes if index.unique]
        self.unique = [frozenset(names) for names in (self.keys, *unique)]
        self.inserted = tuple(column.name for column in columns if column.type is not Serial)
        self.json = frozenset(column.name for column in columns if isinstance(column.type, Json))
        self.flags = tuple(column.name for column in columns if isinstance(column.type, Boolean))
        self.defaults = {name: f.default for name, f in model.model_fields.items() if not f.is_required()}
        self.statements: dict[Any, Statement] = {}
        self.writes: dict[Any, _Write] = {}

    def build(self, values: dict[str, Any]) -> M:
        row: M = self._plain_class()
        row.__dict__ = values
        return row

    def decode(self, stored: Sequence[Any]) -> M:
        values = dict(zip(self.names, stored, strict=False))
        for name in self.json:
            if (text := values[name]) is not None:
                values[name] = orjson.loads(text)
        for name in self.flags:
            if (flag := values[name]) is not None:
                values[name] = bool(flag)
        return self.build(values)

    def order(self, given: set[str]) -> list[ColumnElement[Any]]:
        """The primary key, disguised unless an index has the matching rows in its order.

        PostgreSQL would otherwise walk the whole table by its key, hoping to meet a match early.
        """
        keys: list[ColumnElement[Any]] = list(self.table.primary_key)
        indexes = (index.columns.keys() for index in self.table.indexes)
        in_order = any(given >= set(first) and (last,) == self.keys for *first, last in indexes if first)
        return keys if in_order or not given else [func.coalesce(key, key) for key in keys]

    def conditions(self, match: Match) -> list[ColumnElement[bool]]:
        conditions: list[ColumnElement[bool]] = []
        for name, value in match.items():
            column = self.table.c[name]
            if value is None:
                conditions.append(column.is_(None))
            elif name != "status":
                conditions.append(column == bindparam(_WHERE + name))
            elif isinstance(value, tuple):
                conditions.append(column.in_([constant(word) for word in value]))
            else:
                conditions.append(column == constant(value))
        return conditions


@cache
def _shape(model: type[M], dialect: Dialect) -> Shape[M]:
    return Shape(model, dialect)


class Rows(Generic[M]):
    def __init__(self, model: type[M], connection: Connection) -> None:
        self.shape: Shape[M] = _shape(model, connection.dialect)
        self._connection = connection
        self._preloaded: list[Preloaded[M]] = []

    def preload(self, column: str, wanted: Sequence[Any], **fixed: Any) -> list[M]:
        """Fetches in one query what units would ask for one at a time. It never changes an answer."""
        if len(wanted) < 2:
            return []
        rows: list[M] = []
        for chunk in _chunks(list(dict.fromkeys(wanted))):
            found = self._among(column, chunk, fixed, self.shape.names, limited=True)
            if len(found) == 2 * _MOST_AMONG:
                return []
            rows += map(self.shape.decode, found)
        if column not in self.shape.keys:
            rows.sort(key=attrgetter(*self.shape.keys))
        self._preloaded.append(Preloaded(column, fixed, wanted, rows))
        return rows

    def preload_unchanged(self, committed: Sequence[M]) -> None:
        """Like `preload`, with copies of those rows that are still at the same `revision`."""
        shape, known = self.shape, {vars(row)["id"]: vars(row) for row in committed}
        unchanged = {
            id: shape.build(known[id].copy())
            for chunk in _chunks(list(known))
            for id, revision in self._among("id", chunk, _NO_MATCH, ("id", "revision"))
            if known[id]["revision"] == revision
        }
        self._preloaded.append(Preloaded("id", _NO_MATCH, unchanged, list(unchanged.values())))

    def new(self, **values: Any) -> M:
        """A row that is not stored yet."""
        return self.shape.build(self.shape.defaults | values)

    def insert(self, **values: Any) -> M:
        """The row comes back without the id that the database gives it."""
        return self.add(self.new(**values))

    def add(self, row: M) -> M:
        shape = self.shape

        def build() -> ClauseElement:
            return insert(shape.table).inline().values(self._binds(shape.inserted))

        self._write("insert", build, vars(row), _NO_MATCH, vars(row))
        return row

    def put(self, row: M, unique: tuple[str, ...] = ()) -> M:
        """Inserts, or replaces the row with the same `unique` columns or primary key."""
        shape = self.shape

        def build() -> ClauseElement:
            new = _upserting_insert(shape.dialect)(shape.table).inline().values(self._binds(shape.inserted))
            replaced = {name: new.excluded[name] for name in shape.inserted}
            return new.on_conflict_do_update(
                index_elements=unique or shape.keys, set_=replaced | shape.revised
            )

        self._write(("put", unique), build, vars(row), _NO_MATCH, vars(row))
        return row

    def update(self, row: M, /, **changes: Any) -> M:
        shape, values = self.shape, vars(row)

        def build() -> ClauseElement:
            return self._update({key: values[key] for key in shape.keys}, changes)

        self._write(("update", *changes), build, changes, values, values)
        values.update(changes)
        if shape.revised:
            # It may stand in for the stored row, so it must hold what a read would give.
            values["revision"] += 1
            for name in shape.json.intersection(changes):
                values[name] = orjson.loads(as_json(values[name]))
        return row

    def update_where(self, match: Match, /, **changes: Any) -> None:
        name = "update where", tuple(changes), *_form(match)
        self._write(name, lambda: self._update(match, changes), changes, match, match)

    def delete(self, **match: Any) -> None:
        def build() -> ClauseElement:
            return delete(self.shape.table).where(*self.shape.conditions(match))

        self._write(("delete", *_form(match)), build, None, match, match)

    def get(self, **match: Any) -> M:
        """The row that must exist."""
        return self._select(match, 1, newest_first=False)[0]

    def first(self, **match: Any) -> M | None:
        return next(iter(self._select(match, 1, newest_first=False)), None)

    def last(self, **match: Any) -> M | None:
        return next(iter(self._select(match, 1, newest_first=True)), None)

    def all(self, **match: Any) -> list[M]:
        """In the order of their primary key."""
        return self._select(match, None, newest_first=False)

    def count(self, **match: Any) -> int:
        shape = self.shape
        statement, values = self._prepare(
            "count",
            lambda: select(func.count()).select_from(shape.table).where(*shape.conditions(match)),
            match,
        )
        return int(self._connection.query(statement.sql, statement.bind(values))[0][0])

    def among(self, column: str, wanted: Sequence[Any]) -> list[M]:
        """Rows whose column has one of the values, in no order."""
        found = (self._among(column, chunk, _NO_MATCH, self.shape.names) for chunk in _chunks(wanted))
        return [self.shape.decode(stored) for rows in found for stored in rows]

    def query(self, name: Any, build: Callable[[], ClauseElement], /, **values: Any) -> list[M]:
        """Runs a select of whole rows. `build` is called once for each `name`."""
        return list(map(self.shape.decode, self.project(name, build, **values)))

    def project(
        self, name: Any, build: Callable[[], ClauseElement], /, **values: Any
    ) -> Sequence[Sequence[Any]]:
        """Like `query`, for a select of any columns."""
        statement, _ = self._prepare(name, build, {})
        return self._connection.query(statement.sql, statement.bind(values))

    def _among(
        self, column: str, chunk: Sequence[Any], fixed: Match, names: tuple[str, ...], limited: bool = False
    ) -> Sequence[Sequence[Any]]:
        shape = self.shape
        # Padded to a power of two, so that few statements are ever compiled.
        size = 1 << (len(chunk) - 1).bit_length()

        def build() -> ClauseElement:
            listed = shape.table.c[column].in_([bindparam(name) for name in _LISTED[:size]])
            rows = select(*shape.table.c[names]).where(listed, *shape.conditions(fixed))
            return rows.limit(literal_column(str(2 * _MOST_AMONG))) if limited else rows

        statement, values = self._prepare(("among", column, size, names, limited), build, fixed)
        values.update(zip_longest(_LISTED[:size], chunk, fillvalue=chunk[-1]))
        return self._connection.query(statement.sql, statement.bind(values))

    def _select(self, match: Match, limit: int | None, newest_first: bool) -> list[M]:
        for preloaded in self._preloaded:
            if (known := preloaded.take(match)) is not None:
                return known[::-1] if newest_first else known
        shape = self.shape

        def build() -> ClauseElement:
            rows = select(shape.table).where(*shape.conditions(match))
            given = {name for name, value in match.items() if value is not None}
            # An order would tempt the planner away from the unique index.
            if any(given >= names for names in shape.unique):
                return rows
            rows = rows.order_by(*(key.desc() if newest_first else key for key in shape.order(given)))
            return rows.limit(literal_column(str(limit))) if limit else rows

        statement, values = self._prepare(("select", limit, newest_first), build, match)
        return list(map(shape.decode, self._connection.query(statement.sql, statement.bind(values))))

    def _write(
        self,
        name: Any,
        build: Callable[[], ClauseElement],
        values: Mapping[str, Any] | None,
        match: Match,
        before: Mapping[str, Any],
    ) -> None:
        for preloaded in self._preloaded:
            preloaded.forget(before, values)
        if (write := self.shape.writes.get(name)) is None:
            write = self.shape.writes[name] = _Write(Statement(build(), self.shape.dialect), self.shape.json)
        self._connection.execute(write.sql, write.bind(values or {}, match))

    def _prepare(
        self, name: Any, build: Callable[[], ClauseElement], match: Match
    ) -> tuple[Statement, dict[str, Any]]:
        key = name, *_form(match)
        if (statement := self.shape.statements.get(key)) is None:
            statement = self.shape.statements[key] = Statement(build(), self.shape.dialect)
        return statement, {
            _WHERE + column: value
            for column, value in match.items()
            if value is not None and column != "status"
        }

    def _update(self, match: Match, changes: Mapping[str, Any]) -> ClauseElement:
        shape = self.shape
        return (
            update(shape.table).where(*shape.conditions(match)).values(self._binds(changes) | shape.revised)
        )

    def _binds(self, names: Any) -> dict[str, Any]:
        return {name: bindparam(name, type_=self.shape.table.c[name].type) for name in names}


def _form(match: Match) -> list[Any]:
    """All of a match that is written into the SQL."""
    return [(name, value) if value is None or name == "status" else name for name, value in match.items()]


def _chunks(values: Sequence[Any]) -> list[Sequence[Any]]:
    return [values[start : start + _MOST_AMONG] for start in range(0, len(values), _MOST_AMONG)]


def _upserting_insert(dialect: Dialect) -> Callable[[Table], sqlite.Insert]:
    if dialect.name == "sqlite":
        return sqlite.insert
    from sqlalchemy.dialects import postgresql

    return postgresql.insert  # type: ignore[return-value]
