"""The library's edge: each argument is checked against its type, as REST checks a request."""

import functools
import inspect
from collections.abc import Callable, Iterator
from importlib import import_module
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

import numpy as np
import polars as pl
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from ..core.errors import InputError
from ..reading.measures import OutsideMeasure, read_measures

CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
LABELS = ("gold", "read_gold.source", "agreement.source")
OWN_TYPES = {"limit": Annotated[int, Field(ge=1)]}
"""In place of the annotation. A limit's upper bound is there to protect a server."""
REMEDIES = {
    "fit": "Give the result of whystars.fit or whystars.load",
    "fits": "Give a dict of fits by name",
    "folder": "Give the path of a saved model",
    "previous": "Give a fit, or the path of a saved one",
    "aspects": "Give a pack's name, the path of a TOML file, or a dict of lists of seed words",
    "topics": "Give a list of topic ids",
}


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, raising `InputError` for a wrong argument and converting a near miss, such as a date as text."""
    signature = inspect.signature(function)

    @functools.cache
    def adapter(name: str) -> TypeAdapter[Any]:
        # One at a time, since a table's annotation may name pandas, which need not be installed.
        holder = SimpleNamespace(__annotations__={name: OWN_TYPES.get(name, signature.parameters[name].annotation)})
        names = vars(import_module("..result.fit", __package__)) if name in ("fit", "fits") else {}
        kind = get_type_hints(holder, function.__globals__, names, include_extras=True)[name]
        return TypeAdapter(tuple[kind], config=CONFIG)  # type: ignore[valid-type]

    def check(name: str, value: Any) -> Any:
        if name in LABELS or f"{function.__name__}.{name}" in LABELS:
            return _labels(value)
        if name == "measures":
            return _measures(value)
        if name == "source" or signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD:
            return value  # The reader and the settings have checks of their own.
        try:
            [valid] = adapter(name).validate_python([value])
            return list(valid) if isinstance(valid, Iterator) else valid
        except ValidationError as error:
            remedy = REMEDIES.get(name, error.errors()[0]["msg"])
            raise InputError(f"{function.__name__} cannot take {_shown(value)} as {name}. {remedy}.") from error

    @functools.wraps(function)
    def call(*values: Any, **named: Any) -> Any:
        bound = signature.bind(*values, **named)
        for name, value in bound.arguments.items():
            bound.arguments[name] = check(name, value)
        return function(*bound.args, **bound.kwargs)

    call.__module__ = __name__.partition(".")[0]  # Where pickle finds it.
    return call


def _measures(source: Any) -> Any:
    """`regress_outside` takes any list for measures that have been read, so a list of rows is read here."""
    if isinstance(source, OutsideMeasure):
        return [source]
    if isinstance(source, list | tuple):
        return list(source) if all(isinstance(one, OutsideMeasure) for one in source) else read_measures(source)
    return source


def _labels(source: Any) -> Any:
    """Aspects may be lists in any frame or dicts, as in polars. The reader of files wants them as `service;rooms`."""

    def joined(cell: Any) -> Any:
        return ";".join(map(str, cell)) if isinstance(cell, list | tuple | set | np.ndarray) else cell

    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if hasattr(source, "itertuples"):
        return source.assign(aspects=source["aspects"].map(joined)) if "aspects" in source else source
    if isinstance(source, list | tuple):
        return [{key: joined(cell) for key, cell in row.items()} if isinstance(row, dict) else row for row in source]
    return source


def _shown(value: Any) -> str:
    return f"{value!r:.80}" if isinstance(value, str | int | float | None) else f"this {type(value).__name__}"
