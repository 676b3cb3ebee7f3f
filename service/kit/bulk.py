"""Reads many rows, or large values, by each database's quickest path."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import polars as pl
from sqlalchemy import Select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from .database import is_embedded

ROWS_AT_ONCE = 20_000
BYTES_AT_ONCE = 16 * 2**20

Query = Select[*tuple[Any, ...]]
Schema = Mapping[str, pl.DataType]


def fetched_blocks(session: Session, query: Query, schema: Schema) -> Iterator[pl.DataFrame]:
    for rows in session.connection().execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions():
        columns = zip(schema, zip(*rows, strict=True), strict=True)
        yield pl.DataFrame([pl.Series(name, cells, schema[name]) for name, cells in columns])


def copied_blocks(session: Session, query: Query, schema: Schema) -> Iterator[pl.DataFrame]:
    """The same rows. On Postgres they come by COPY, which makes no Python object for each cell."""
    if is_embedded():
        yield from fetched_blocks(session, query, schema)
        return
    session.connection().exec_driver_sql("SET LOCAL DateStyle = ISO")
    with _driver_cursor(session, query) as (cursor, statement, parameters):
        # With every value in quotes, only a null is an empty field.
        statement = f"COPY ({statement}) TO STDOUT (FORMAT csv, FORCE_QUOTE *, ENCODING 'UTF8')"
        with cursor.copy(statement, parameters) as copy:
            block = bytearray()
            for row in copy:
                block += row
                if len(block) >= BYTES_AT_ONCE:
                    yield _parsed(block, schema)
                    block.clear()
            if block:
                yield _parsed(block, schema)


def fetched_bytes(session: Session, query: Query) -> Generator[bytes | None, None, None]:
    """The values of a query's one binary column, of which few are in memory at a time. Close it if you stop early."""
    if is_embedded():
        with session.scalars(query.execution_options(yield_per=4)) as values:
            yield from values
        return
    # Through SQLAlchemy, Postgres would spell each byte as two hexadecimal digits, which takes several times as long.
    with (
        _driver_cursor(session, query) as (cursor, statement, parameters),
        closing(cursor.stream(statement, parameters, binary=True)) as rows,
    ):
        yield from (value for (value,) in rows)


@contextmanager
def _driver_cursor(session: Session, query: Query) -> Iterator[tuple[Any, str, Mapping[str, Any]]]:
    """A psycopg cursor in the session's transaction, with the query's statement and parameters."""
    connection = session.connection()
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        with closing(connection.connection.cursor()) as cursor:
            yield cursor, str(compiled), compiled.params
    except driver_error as error:  # Callers know a lost connection by SQLAlchemy's errors.
        raise DBAPIError.instance(str(compiled), None, error, driver_error) from error


def _parsed(rows: bytearray, schema: Schema) -> pl.DataFrame:
    return pl.read_csv(bytes(rows), has_header=False, schema=schema).rechunk()
