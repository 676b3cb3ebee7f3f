"""Cursor paging of stored rows, for every list of the service."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, Field, TypeAdapter
from sqlalchemy import Integer, Row, Select, Text, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from ...engine.core.paging import read_cursor, write_cursor
from ..tables.base import Moment

Column = InstrumentedAttribute[Any]
Entry = TypeVar("Entry")

USUAL_LIMIT = 100
"""The default page size of lists that grow without end: uploads, jobs and deliveries."""
KEY_TYPES: dict[type, Any] = {
    Moment: Annotated[AwareDatetime, Field(gt=datetime(1000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))],
    Integer: Annotated[int, Field(ge=0, lt=2**31)],
    Text: str,
}


@dataclass
class Page:
    """The part of a list to read, by default all of it. Reading it sets `next_cursor` if rows remain."""

    cursor: str | None = None
    limit: int | None = None
    next_cursor: str | None = None


def page_rows(
    session: Session, query: Select[*tuple[Any, ...]], page: Page | None, *key: Column, descending: bool = False
) -> list[Row[*tuple[Any, ...]]]:
    """The query's rows in the order of `key`, which must be unique. Each row ends with its key."""
    page = page or Page()
    query = query.add_columns(*(column.label(None) for column in key))
    query = query.order_by(*(column.desc() if descending else column for column in key))
    if page.cursor:
        kinds = tuple(KEY_TYPES[type(column.type)] for column in key)
        values = read_cursor(page.cursor, TypeAdapter(tuple[kinds]))  # type: ignore[valid-type]
        last = tuple_(*(literal(value, column.type) for value, column in zip(values, key, strict=True)))
        query = query.where(tuple_(*key) < last if descending else tuple_(*key) > last)
    rows = list(session.execute(query.limit(page.limit and page.limit + 1)))
    if page.limit and len(rows) > page.limit:
        rows.pop()
        page.next_cursor = write_cursor(tuple(rows[-1])[-len(key) :])
    return rows


def page_of(
    session: Session, query: Select[*tuple[Any, ...]], page: Page | None, *key: Column, descending: bool = False
) -> list[Any]:
    """As `page_rows`, for a query of one table. It returns that table's objects."""
    return [row[0] for row in page_rows(session, query, page, *key, descending=descending)]


def page_of_entries(entries: dict[str, Entry], page: Page | None) -> list[Entry]:
    """For a short list that no one query gives. The entries come in the order of their keys."""
    page = page or Page()
    last = read_cursor(page.cursor, TypeAdapter(tuple[str]))[0] if page.cursor else ""
    keys = sorted(key for key in entries if key > last)
    if page.limit and len(keys) > page.limit:
        page.next_cursor = write_cursor((keys[page.limit - 1],))
    return [entries[key] for key in keys[: page.limit]]
