"""The base of every report: a pydantic model whose lists of rows are its tables."""

import datetime
import json
from collections.abc import Iterator, Sequence
from html import escape
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import polars as pl
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from .errors import InputError

if TYPE_CHECKING:
    import pandas

COLUMN_TYPES: dict[Any, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    datetime.date: pl.Date(),
}


class Estimate(BaseModel):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


class Report(BaseModel):
    @classmethod
    def table_names(cls, of: type[BaseModel] = BaseModel) -> list[str]:
        """`of` keeps only the tables whose rows are of that class."""
        rows = {name: _row_type(field.annotation) for name, field in cls.model_fields.items()}
        return [name for name, row in rows.items() if row and issubclass(row, of)]

    def to_polars(self, table: str | None = None) -> pl.DataFrame:
        """One table, by default the first. A nested model becomes columns, such as `rating` and `rating_low`."""
        names = self.table_names()
        table = table or next(iter(names), None)
        if table is None or table not in names:
            raise InputError(f"This report has no table {table!r}. Its tables are: {', '.join(names) or 'none'}.")
        row_type = _row_type(type(self).model_fields[table].annotation)
        return to_frame(row_type, getattr(self, table) or [])

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        return self.to_polars(table).to_pandas()

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: self.to_polars(name) for name in self.table_names()}

    def _repr_html_(self) -> str:
        """For notebooks. Polars escapes the cells, and shortens long tables."""
        figures = self.model_dump(mode="json", exclude=set(self.table_names()), exclude_none=True)
        parts = [f"<p><b>{name}</b>: {escape(_as_text(value) or '')}</p>" for name, value in figures.items()]
        parts += [f"<p><b>{name}</b></p>{table._repr_html_()}" for name, table in self.tables().items()]
        return f"<div>{''.join(parts)}</div>"


def to_frame(row_type: type[BaseModel], rows: Sequence[BaseModel]) -> pl.DataFrame:
    return pl.DataFrame(list(_columns("", row_type, rows)))


def _plain(annotation: Any) -> Any:
    """The type without its constraints and without `| None`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plain(arguments[0])
    if origin is Literal:
        return type(arguments[0])
    if origin in (Union, UnionType):
        kinds = {_plain(argument) for argument in arguments if argument is not NoneType}
        return kinds.pop() if len(kinds) == 1 else annotation
    return annotation


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, BaseModel)


def _row_type(annotation: Any) -> Any:
    kind = _plain(annotation)
    return get_args(kind)[0] if get_origin(kind) is list and _is_model(get_args(kind)[0]) else None


def _columns(name: str, annotation: Any, values: Sequence[Any]) -> Iterator[pl.Series]:
    """Columns come from the types and not the values, so an empty table keeps its header."""
    kind = _plain(annotation)
    if _is_model(kind):
        for field, info in _in_order(kind):
            column = name if name and field == "value" else f"{name}_{field}".lstrip("_")
            yield from _columns(column, info.annotation, [getattr(value, field, None) for value in values])
    elif get_origin(kind) is dict:
        for key in dict.fromkeys(key for value in values for key in value or ()):
            yield from _columns(f"{name}.{key}", get_args(kind)[1], [(value or {}).get(key) for value in values])
    elif kind in COLUMN_TYPES:
        yield pl.Series(name, values, COLUMN_TYPES[kind])
    elif get_origin(kind) is list and (inner := _plain(get_args(kind)[0])) in COLUMN_TYPES:
        yield pl.Series(name, values, pl.List(COLUMN_TYPES[inner]))
    else:
        yield pl.Series(name, [_as_text(value) for value in values], pl.String)


def _in_order(kind: type[BaseModel]) -> list[tuple[str, FieldInfo]]:
    """Fields that may be absent from the JSON come last, so that no other column's place depends on them."""
    return sorted(kind.model_fields.items(), key=lambda field: field[1].exclude_if is not None)


def _as_text(value: Any) -> str | None:
    plain = to_jsonable_python(value)
    return plain if plain is None or isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
