"""Alembic runs this file by its path, outside the package, so its imports are absolute."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection

from whystars.service.kit.database import get_engine
from whystars.service.tables import all_tables
from whystars.service.tables.base import Moment


def render_item(kind: str, item: Any, _: object) -> str | Literal[False]:
    """A revision names only SQLAlchemy's own types, so that it outlives changes to ours."""
    return "sa.DateTime(timezone=True)" if kind == "type" and isinstance(item, Moment) else False


def run(connection: Connection) -> None:
    context.configure(connection, target_metadata=all_tables(), render_as_batch=True, render_item=render_item)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with get_engine().begin() as opened:
        run(opened)
