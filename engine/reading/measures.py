"""A table of outside measures: a column of states, columns of values and perhaps their standard errors."""

import os
import re
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

import polars as pl
from pydantic import BaseModel, Field

from ..core.errors import InputError, LimitError
from ..core.formats import first_ten
from .cells import read_numbers
from .files.sources import read_table
from .states import STATE_NAMES, read_states

if TYPE_CHECKING:
    import pandas

MeasureSource: TypeAlias = "str | os.PathLike[str] | BinaryIO | pl.DataFrame | pandas.DataFrame"

MAX_MEASURES = 20
_ERROR = re.compile(r"(?i)(?:(.+?)[\s_.-]+)?(?:se|std[\s_.]*err(?:or)?|standard[\s_]*error)")
_NO_MEASURE = re.compile(r"(?i)(?:|id|year|index|(?:state[\s_]*)?fips(?:[\s_]*code)?|unnamed.*)")


class OutsideMeasure(BaseModel):
    name: str
    values: dict[str, float] = Field(description="By the state's postal code.")
    errors: dict[str, float] | None = Field(None, description="The standard error of each value, if known.")
    notes: list[str] = Field([], description="The rows that were left out, and why.")


def read_measures(
    source: "MeasureSource | OutsideMeasure | list[OutsideMeasure]",
    value: str | None = None,
    error: str | None = None,
    state: str | None = None,
) -> list[OutsideMeasure]:
    """The column `value`, or every column of numbers.

    The standard errors of a column `spend` are in `error`, in `spend_se`, or in `se` if there is one measure.
    Measures that have already been read are returned as they are.
    """
    if isinstance(source, OutsideMeasure):
        return [source]
    if isinstance(source, list | tuple) and source and all(isinstance(one, OutsideMeasure) for one in source):
        return list(source)
    table = read_table(source)
    for name in (value, error, state):
        if name is not None and name not in table.columns:
            raise InputError(f"The table has no column {name!r}. Choose from {', '.join(table.columns)}.")
    candidates = {name: read_states(table[name]) for name in ([state] if state else table.columns)}
    state = max(candidates, key=lambda name: candidates[name].count(), default=None)
    if state is None or not candidates[state].count():
        raise InputError("No column of the table holds US states. Give one row per state, by name or postal code.")
    if state in (value, error):
        raise InputError(f"The column {state!r} holds the states. Choose a column of numbers.")
    states = candidates[state]
    if repeated := states.drop_nulls().filter(states.drop_nulls().is_duplicated()).head(1).to_list():
        raise InputError(f"{STATE_NAMES[repeated[0]]} has more than one row. Keep one row per state.")
    others = table[state].filter(states.is_null()).drop_nulls().unique(maintain_order=True)
    notes = [f"Left out, as no US state: {first_ten(others.to_list())}."] if len(others) else []

    table, states = table.filter(states.is_not_null()), states.drop_nulls()
    numbers = {name: read_numbers(table[name]) for name in table.columns if name != state}
    errors = {match[1]: name for name in numbers if (match := _ERROR.fullmatch(name))}
    names = [value] if value else _measure_names(table, numbers, {error, *errors.values()})
    if len(names) > 1 and (error or None in errors):
        raise InputError(
            f"The standard errors in {error or errors[None]!r} could belong to any of {first_ten(names)}. "
            "Name the value column too."
        )
    return [_measure(states, numbers, name, error or errors.get(name, errors.get(None)), notes) for name in names]


def _measure_names(table: pl.DataFrame, numbers: dict[str, pl.Series], taken: set[str | None]) -> list[str]:
    names = [
        name
        for name, column in numbers.items()
        if name not in taken and not _NO_MEASURE.fullmatch(name) and 2 * column.count() > table[name].count()
    ]
    if not names:
        raise InputError("No column of the table holds numbers to explain. Add a column with one value per state.")
    if len(names) > MAX_MEASURES:
        raise LimitError(f"The table has {len(names)} measures and the limit is {MAX_MEASURES}. Name the value column.")
    return names


def _measure(
    states: pl.Series, numbers: dict[str, pl.Series], name: str, error: str | None, notes: list[str]
) -> OutsideMeasure:
    table = pl.DataFrame({"state": states, "value": numbers[name], "error": numbers[error] if error else 0.0})
    if empty := table.filter(pl.col("value").is_null())["state"].to_list():
        notes = [*notes, f"Left out, with no number in the table: {first_ten(empty)}."]
    table = table.drop_nulls("value").sort("state")
    if wrong := table.filter(pl.col("error").fill_null(-1) < 0)["state"].to_list():
        raise InputError(
            f"The column {error!r} has no standard error of 0 or more for {first_ten(wrong)}. "
            "Fill these in, or remove the rows or the column."
        )
    values, errors = (dict(table.select("state", part).iter_rows()) for part in ("value", "error"))
    return OutsideMeasure(name=name, values=values, errors=errors if error else None, notes=notes)
