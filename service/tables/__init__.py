"""The database's tables, one module per area."""

import sys

from sqlalchemy import MetaData

from ..kit.features import modules_of
from .base import Base


def all_tables() -> MetaData:
    modules_of(sys.modules[__name__])
    return Base.metadata
