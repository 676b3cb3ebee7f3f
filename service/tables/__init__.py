"""The database's tables, one module per area."""

from sqlalchemy import MetaData

from . import blobs, datasets, fits, gold, jobs, keys, measures, reports, reviews, schedules, watch, webhooks  # noqa: F401
from .base import Base


def all_tables() -> MetaData:
    """The tables of every module imported above."""
    return Base.metadata
