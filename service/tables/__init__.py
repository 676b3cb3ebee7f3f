"""The database's tables, one module per area."""

from sqlalchemy import MetaData

from . import (  # noqa: F401
    blobs,
    datasets,
    digests,
    fits,
    fixes,
    gold,
    jobs,
    keys,
    measures,
    reports,
    reviews,
    schedules,
    sources,
    watch,
    webhooks,
)
from .base import Base


def all_tables() -> MetaData:
    """The tables of every module imported above."""
    return Base.metadata
