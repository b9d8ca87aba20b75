"""Reading and writing one table's rows by equality, at the speed of the bare driver.

Each shape of Core statement is compiled once and then run on the driver's connection. Rows are
plain objects with the fields of the table's class: read them, and change them with `update`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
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

from orchestrator.store.tables import Json, Serial
from orchestrator.store.text import as_json

M = TypeVar("M", bound=SQLModel)
Match = Mapping[str, Any]
"""Column to value. None matches null, and `status` also takes a tuple of alternatives."""
_NO_MATCH: Match = {}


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
        self._names = compiled.positiontup or []
        self._constants = {
            name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
        }

    def bind(self, values: Mapping[str, Any]) -> list[Any]:
        return [values[name] if name in values else self._constants[name] for name in self._names]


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
        self.keys = tuple(column.name for column in self.table.primary_key)
        unique = [index.columns.keys() for index in self.table.indexes if index.unique]
        self.unique = [frozenset(names) for names in (self.keys, *unique)]
        self.inserted = tuple(column.name for column in columns if column.type is not Serial)
        self.json = frozenset(column.name for column in columns if isinstance(column.type, Json))
        self.flags = tuple(column.name for column in columns if isinstance(column.type, Boolean))
        self.defaults = {name: f.default for name, f in model.model_fields.items() if not f.is_required()}
        self.statements: dict[Any, Statement] = {}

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

    def encode(self, values: Mapping[str, Any]) -> dict[str, Any]:
        encoded = dict(values)
        for name in self.json.intersection(values):
            if (value := values[name]) is not None:
                encoded[name] = as_json(value)
        return encoded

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
                conditions.append(column == bindparam(f"where_{name}"))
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
        self._preloaded: dict[str, M] = {}

    def preload(self, ids: Sequence[str]) -> None:
        """Fetches in one query what would be asked for by id, one row at a time."""
        self._preloaded = {vars(row)["id"]: row for row in self.among("id", ids)}

    def new(self, **values: Any) -> M:
        """A row that is not stored yet."""
        return self.shape.build(self.shape.defaults | values)

    def insert(self, **values: Any) -> M:
        """The row comes back without the id that the database gives it."""
        return self.add(self.new(**values))

    def add(self, row: M) -> M:
        shape = self.shape
        self._write(
            "insert", lambda: insert(shape.table).inline().values(self._binds(shape.inserted)), vars(row)
        )
        return row

    def put(self, row: M, unique: tuple[str, ...] = ()) -> M:
        """Inserts, or replaces the row with the same `unique` columns or primary key."""
        shape = self.shape

        def upsert() -> ClauseElement:
            new = _upserting_insert(shape.dialect)(shape.table).inline().values(self._binds(shape.inserted))
            replaced = {name: new.excluded[name] for name in shape.inserted}
            return new.on_conflict_do_update(index_elements=unique or shape.keys, set_=replaced)

        self._write(("put", unique), upsert, vars(row))
        return row

    def update(self, row: M, /, **changes: Any) -> M:
        self.update_where({key: getattr(row, key) for key in self.shape.keys}, **changes)
        vars(row).update(changes)
        return row

    def update_where(self, match: Match, /, **changes: Any) -> None:
        shape = self.shape
        self._write(
            ("update", tuple(changes)),
            lambda: update(shape.table).where(*shape.conditions(match)).values(self._binds(changes)),
            changes,
            match,
        )

    def delete(self, **match: Any) -> None:
        self._write(
            "delete", lambda: delete(self.shape.table).where(*self.shape.conditions(match)), {}, match
        )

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
        table, found = self.shape.table, []
        for start in range(0, len(wanted), 256):
            chunk = wanted[start : start + 256]
            # Padded to a power of two, so that few statements are ever compiled.
            size = 1 << (len(chunk) - 1).bit_length()
            values = {f"v{n}": chunk[min(n, len(chunk) - 1)] for n in range(size)}
            found += self.query(
                ("among", column, size),
                lambda names=tuple(values): select(table).where(table.c[column].in_(map(bindparam, names))),  # type: ignore[misc]
                **values,
            )
        return found

    def query(self, name: Any, build: Callable[[], ClauseElement], /, **values: Any) -> list[M]:
        """Runs a select of whole rows. `build` is called once for each `name`."""
        return list(map(self.shape.decode, self.project(name, build, **values)))

    def project(
        self, name: Any, build: Callable[[], ClauseElement], /, **values: Any
    ) -> Sequence[Sequence[Any]]:
        """Like `query`, for a select of any columns."""
        statement, _ = self._prepare(name, build, {})
        return self._connection.query(statement.sql, statement.bind(values))

    def _select(self, match: Match, limit: int | None, newest_first: bool) -> list[M]:
        if self._preloaded and len(match) == 1 and (row := self._preloaded.pop(match.get("id", ""), None)):
            return [row]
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
        values: Mapping[str, Any],
        match: Match = _NO_MATCH,
    ) -> None:
        if self._preloaded:
            if changed := match.get("id") or values.get("id"):
                self._preloaded.pop(changed, None)
            else:
                self._preloaded.clear()
        statement, matched = self._prepare(name, build, match)
        self._connection.execute(statement.sql, statement.bind(self.shape.encode(values) | matched))

    def _prepare(
        self, name: Any, build: Callable[[], ClauseElement], match: Match
    ) -> tuple[Statement, dict[str, Any]]:
        key, values = [name], {}
        for column, value in match.items():
            if value is None or column == "status":
                key.append((column, value))
            else:
                key.append(column)
                values["where_" + column] = value
        statement = self.shape.statements.get(tuple(key))
        if statement is None:
            statement = self.shape.statements[tuple(key)] = Statement(build(), self.shape.dialect)
        return statement, values

    def _binds(self, names: Any) -> dict[str, Any]:
        return {name: bindparam(name, type_=self.shape.table.c[name].type) for name in names}


def _upserting_insert(dialect: Dialect) -> Callable[[Table], sqlite.Insert]:
    if dialect.name == "sqlite":
        return sqlite.insert
    from sqlalchemy.dialects import postgresql

    return postgresql.insert  # type: ignore[return-value]
