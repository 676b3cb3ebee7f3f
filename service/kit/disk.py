"""A full disk: telling it from other faults, stopping short of it, and getting out of it.

SQLite needs room even to delete, since every page that it wipes goes through its log first. So a file beside the
database holds room in reserve. Some is given up when the disk fills, for small writes, and the rest for deleting.
Postgres needs a few pages to vacuum, so its reserve is a small materialized view.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import structlog
from sqlalchemy import ColumnElement, delete, inspect, select, text, tuple_
from sqlalchemy.exc import IntegrityError, OperationalError, ProgrammingError
from sqlalchemy.orm import Session

from .database import database_url, empty_journal, get_engine, is_embedded, transaction
from .errors import DiskFullError

MB = 2**20
LEAST_FREE = 16 * MB
RESERVE, KEPT_FOR_DELETING = 40 * MB, 32 * MB
PAGES_A_STEP = 500
DISK_FULL, OVER_TEMP_FILE_LIMIT = "53100", "53400"
"""Postgres's error codes."""
FULL = "The disk is full. Free some space on it, or delete a dataset."
TEMPORARY_FULL = "The disk for temporary files is full. Free some space on it, or set TMPDIR to another."

Begin = Callable[[], AbstractContextManager[Session]]

log = structlog.get_logger()


def is_full(error: BaseException | None) -> bool:
    """Whether a full disk caused this error, as the system, SQLite, Postgres or a library in Rust says it."""
    if error is None:
        return False
    return (
        isinstance(error, DiskFullError)
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(error, "sqlstate", None) == DISK_FULL
        or (isinstance(error, OSError) and f"(os error {errno.ENOSPC})" in str(error))
        or is_full(error.__cause__)
    )


def check_room() -> None:
    """Raise DiskFullError unless there is room for more work."""
    if is_low():
        raise _logged(FULL)
    if shutil.disk_usage(tempfile.gettempdir()).free < LEAST_FREE:
        raise _logged(TEMPORARY_FULL)


def check_before_storing() -> None:
    """For each step of a large write. On SQLite, stopping early leaves room to record why."""
    if is_embedded() and is_low():
        raise _logged(FULL)


def _logged(message: str) -> DiskFullError:
    log.error("disk full", detail=message)
    return DiskFullError(message)


def is_low() -> bool:
    if not is_embedded():
        return _postgres_is_full()
    if (spare := _spare_bytes()) >= LEAST_FREE:
        return False
    free_room_to_run()
    # A database of an earlier release cannot shrink, but fills its free pages again before it grows.
    return _free_bytes() < LEAST_FREE or spare + _pragma("freelist_count") * _pragma("page_size") < LEAST_FREE


def free_room_to_run() -> None:
    """On a full disk, give up enough of the reserve to start, sign in and say why jobs wait."""
    if is_embedded() and _reserved_bytes() and _spare_bytes() < LEAST_FREE:
        _cut_reserve(KEPT_FOR_DELETING)


def _postgres_is_full() -> bool:
    """Postgres does not tell its free space. This query makes it write a temporary file of about a megabyte."""
    try:
        with transaction() as session:
            session.execute(text("SET LOCAL work_mem = '64kB'"))
            session.execute(text("SELECT count(*) FROM generate_series(1, 100000)"))
    except OperationalError as error:
        if is_full(error):
            return True
        if getattr(error.orig, "sqlstate", None) != OVER_TEMP_FILE_LIMIT:
            raise
    return False


def _reserve() -> Path:
    return Path(f"{database_url().database}-reserve")


def _reserved_bytes() -> int:
    return _reserve().stat().st_size if _reserve().exists() else 0


def _free_bytes() -> int:
    return shutil.disk_usage(_reserve().parent).free


def _spare_bytes() -> int:
    """What would be free with the reserve whole."""
    return _free_bytes() + _reserved_bytes() - RESERVE


def _cut_reserve(size: int) -> None:
    if _reserved_bytes() > size:
        os.truncate(_reserve(), size)


def release_reserve() -> None:
    if is_embedded():
        _cut_reserve(0)
        return
    with suppress(ProgrammingError), transaction() as session:
        session.execute(text("DROP MATERIALIZED VIEW IF EXISTS disk_reserve"))


def _pragma(name: str) -> int:
    with get_engine().connect() as connection:
        return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())


def keep_reserve() -> None:
    """A chore: keep the reserve whole while there is room, and log a full disk."""
    if not is_embedded():
        _keep_postgres_reserve()
    elif _spare_bytes() >= LEAST_FREE:
        if missing := max(RESERVE - _reserved_bytes(), 0):
            with _reserve().open("ab") as file:
                file.write(os.urandom(missing))  # Zeros would take no room on a disk that compresses.
    elif is_low():
        _logged(FULL)
        give_back()


def _keep_postgres_reserve() -> None:
    """It is smaller than the file of `_postgres_is_full`, so giving it up does not hide a full disk."""
    # A role that may not create anything does without, and another scheduler may be creating it.
    with suppress(ProgrammingError, IntegrityError), transaction() as session:
        if session.scalar(text("SELECT to_regclass('disk_reserve')")):
            return
        if _postgres_is_full():
            _logged(FULL)
        else:
            session.execute(text("CREATE MATERIALIZED VIEW disk_reserve AS SELECT generate_series(1, 20000)"))


def delete_in_steps(table: Any, chosen: ColumnElement[bool], rows: int, begin: Begin = transaction) -> None:
    """Delete in many transactions, each of which needs little room. One that does not fit is halved."""
    release_reserve()
    keys = inspect(table).primary_key
    while True:
        step = delete(table).where(tuple_(*keys).in_(select(*keys).where(chosen).limit(rows))).returning(keys[0])
        try:
            with begin() as session:
                if not session.execute(step, execution_options={"synchronize_session": False}).all():
                    return
        except OperationalError as error:
            if not is_full(error) or rows == 1:
                raise
            rows //= 2


def give_back() -> None:
    """Return the room that deleted rows took to the disk, as far as the database can."""
    with get_engine().execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        if not is_embedded():
            for table in ("blob_chunks", "reviews"):
                with suppress(OperationalError):  # Postgres comes to it by itself, only later.
                    connection.exec_driver_sql(f"VACUUM {table}")
            _keep_postgres_reserve()  # At once, since no vacuum could follow the next write that fills the disk.
            return
        driver: Any = connection.connection.driver_connection
        for _ in range(0, _pragma("freelist_count") if _pragma("auto_vacuum") else 0, PAGES_A_STEP):
            driver.executescript(f"PRAGMA incremental_vacuum({PAGES_A_STEP})")  # `execute` would free one page.
    empty_journal()
