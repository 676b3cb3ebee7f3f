"""Reads many rows into data frames, by each database's quickest path."""

from collections.abc import Iterator, Mapping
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
    connection = session.connection()
    connection.exec_driver_sql("SET LOCAL DateStyle = ISO")
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    # With every value in quotes, only a null is an empty field.
    statement = f"COPY ({compiled}) TO STDOUT (FORMAT csv, FORCE_QUOTE *, ENCODING 'UTF8')"
    cursor: Any = connection.connection.cursor()
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        with cursor, cursor.copy(statement, compiled.params) as copy:
            block = bytearray()
            for row in copy:
                block += row
                if len(block) >= BYTES_AT_ONCE:
                    yield _parsed(block, schema)
                    block.clear()
            if block:
                yield _parsed(block, schema)
    except driver_error as error:  # Callers know a lost connection by SQLAlchemy's errors.
        raise DBAPIError.instance(statement, None, error, driver_error) from error


def _parsed(rows: bytearray, schema: Schema) -> pl.DataFrame:
    return pl.read_csv(bytes(rows), has_header=False, schema=schema).rechunk()
