"""Connections and transactions. Both databases run at read committed, so the same code is right on each."""

import functools
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from sqlalchemy import URL, Engine, create_engine, event, make_url, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ..tables.base import Base
from .errors import NotFoundError
from .settings import get_settings

Row = TypeVar("Row", bound=Base)

OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    # Otherwise a database in SQL_ASCII answers in bytes, and SQLAlchemy fails before the encoding is checked.
    "client_encoding": "utf8",
    # A pooler such as pgbouncer can run each transaction on another connection, which lacks our prepared statements.
    "prepare_threshold": None,
}


def database_url() -> URL:
    settings = get_settings()
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.folder() / "whystars.db"))
    remedy = "WHYSTARS_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise InputError(remedy) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database:
        raise InputError(remedy)
    return url


@functools.cache
def get_engine() -> Engine:
    url = database_url()
    embedded = url.get_backend_name() == "sqlite"
    if embedded and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and whystars needs 3.35 or later. "
            "Use a newer Python or system, or set WHYSTARS_DATABASE_URL to a Postgres database."
        )
    engine = create_engine(
        url,
        connect_args={"timeout": 60} if embedded else POSTGRES_OPTIONS,
        pool_pre_ping=not embedded,
        # A request keeps its connection while it waits for a thread, so a capped pool can deadlock.
        max_overflow=-1,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _set_up_sqlite if embedded else _set_up_postgres)
    return engine


def _set_up_postgres(connection: Any, _: object) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        connection.close()
        raise InputError(
            f"The database's encoding is {encoding}, and reviews need UTF8. Make one with "
            "`createdb --encoding UTF8 --template template0 NAME`, and name it in WHYSTARS_DATABASE_URL."
        )
    # Blobs are stored much faster with lz4, where the server has it.
    connection.execute(
        "SELECT set_config(name, 'lz4', false) FROM pg_settings "
        "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
    )
    connection.commit()


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    if connection.execute("PRAGMA page_count").fetchall() == [(0,)]:  # Only a new database can be made able to shrink.
        connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
    for pragma in ("journal_mode=WAL", "journal_size_limit=67108864", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def is_embedded() -> bool:
    return get_engine().dialect.name == "sqlite"


def empty_journal() -> None:
    """Empty SQLite's write-ahead log, whose old pages hold deleted text. A log in use is left for the next run.

    Up to SQLite 3.51.2, a checkpoint that races a write can corrupt the database: sqlite.org/wal.html#walresetbug.
    A TRUNCATE checkpoint is no guard, since it goes on without the write lock if it cannot get it. So one connection
    holds that lock while another checkpoints. The next write then starts the log afresh, and cuts off its old pages.
    """
    if not is_embedded():
        return
    connect = functools.partial(sqlite3.connect, str(database_url().database), timeout=0.1, isolation_level=None)
    with closing(connect()) as writer, closing(connect()) as copier:
        try:
            writer.executescript("PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit=0; BEGIN IMMEDIATE")
            copier.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            writer.execute("ROLLBACK")
            writer.execute("PRAGMA user_version=0")  # A write that changes nothing.
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise


def new_session() -> Session:
    return Session(get_engine(), expire_on_commit=False)


@contextmanager
def transaction() -> Iterator[Session]:
    """Commits on success. SQLite has one writer, so keep a transaction short, and nest none in one that has written."""
    with new_session() as session:
        yield session
        session.commit()


def find(session: Session, table: type[Row], id: str, noun: str) -> Row:
    row = session.get(table, id) if id.isprintable() else None
    if row is None:
        raise NotFoundError(f"There is no {noun} with the id {id[:40]!r}. It may have been deleted.")
    return row


def locked(session: Session, get: Callable[[Session, str], Row], id: str) -> Row:
    """The row that `get` finds, as it is now. Nobody else can change it until this transaction ends.

    SQLite has no SELECT FOR UPDATE, so the lock is taken by an update that changes nothing.
    """
    row = get(session, id)
    table: Any = type(row)
    session.execute(update(table).where(table.id == id).values(created_at=table.created_at))
    session.expire(row)
    return get(session, id)


def upsert(table: Any) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if is_embedded() else postgresql.insert(table)
