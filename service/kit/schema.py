"""Brings a database to the schema of this version, and says when one is not there."""

import functools
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DatabaseError

from . import disk
from .database import get_engine, is_embedded
from .errors import UnavailableError

MIGRATION_LOCK = 0x77687973


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations").replace("%", "%%"))
    return config


@functools.cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def current_revision() -> str | None:
    try:
        with get_engine().connect() as connection:
            revision = MigrationContext.configure(connection).get_current_revision()
    except DatabaseError as error:
        raise UnavailableError("The database cannot be opened. Check it and WHYSTARS_DATABASE_URL.") from error
    if revision is not None and revision not in _revisions():
        raise UnavailableError("A newer whystars has migrated this database. Upgrade whystars.")
    return revision


def check_schema() -> None:
    if current_revision() != _revisions()[0]:
        raise UnavailableError("The database's tables are missing or out of date. Run `whystars migrate`.")


def migrate() -> None:
    """All or nothing, and one process at a time."""
    disk.free_room_to_run()
    if current_revision() == _revisions()[0]:
        return
    with get_engine().connect() as connection:
        if is_embedded():
            # Altering a table copies and drops it, and the drop must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        try:
            command.upgrade(alembic_config(connection), "head")
            connection.commit()
        finally:
            connection.invalidate()
