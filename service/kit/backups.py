"""Backup and restore, by each database's own means. The database holds everything, so one file is a whole backup."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, inspect

from ...engine.core.errors import InputError, WhystarsError
from .database import database_url, get_engine, is_embedded
from .errors import ConflictError
from .schema import current_revision, migrate


def back_up(target: Path) -> None:
    """A consistent snapshot. The file appears only once it is whole, and only its owner can read it."""
    if current_revision() is None:
        raise InputError("This database is empty. Check WHYSTARS_DATA_DIR and WHYSTARS_DATABASE_URL.")
    if target.exists():
        raise InputError(f"{target} exists, and a backup never overwrites a file. Choose another name.")
    draft = target.with_name(f"{target.name}.{os.getpid()}.part")
    try:
        draft.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}. Choose another place.") from error
    try:
        if is_embedded():
            with get_engine().connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft.resolve()),))
        else:
            _run("pg_dump", "--format=custom", f"--file={draft}")
        draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)


def restore(source: Path) -> None:
    """All or nothing, and never over existing data. A backup of an earlier version is then migrated."""
    if current_revision() is not None or inspect(get_engine()).get_table_names():
        raise ConflictError(
            "This database is not empty, and a restore never overwrites data. "
            "Point WHYSTARS_DATA_DIR at a new folder, or WHYSTARS_DATABASE_URL at a new database."
        )
    if is_embedded():
        _restore_sqlite(source)
    else:
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-acl", str(source.resolve()))
    migrate()


def _restore_sqlite(source: Path) -> None:
    get_engine().dispose()
    try:
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?immutable=1", uri=True)) as backup:
            backup.execute("SELECT version_num FROM alembic_version")
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            with closing(sqlite3.connect(str(database_url().database))) as target:
                backup.backup(target)
    except sqlite3.DatabaseError as error:
        raise InputError(f"Cannot restore {source}: {error}. Name a backup of an embedded database.") from error


def _run(program: str, *arguments: str) -> None:
    if (path := shutil.which(program)) is None:
        raise WhystarsError(f"{program} is not on the PATH. Install the Postgres client programs.")
    url = database_url()
    # The password goes in the environment, since any user can read a command line.
    address = URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
    environment = os.environ | ({"PGPASSWORD": url.password} if url.password else {})
    command = [path, "--no-password", f"--dbname={address.render_as_string()}", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise WhystarsError(f"{program} failed: {done.stderr.strip()}")
