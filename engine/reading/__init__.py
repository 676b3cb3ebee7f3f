"""A user's file becomes one review table and an import report.

The reader is imported on first use, since reports need only this folder's names of columns, states and countries.
"""

from typing import TYPE_CHECKING

from .table import Reviews

if TYPE_CHECKING:
    from .reader import read_reviews
else:

    def __getattr__(name: str) -> object:
        if name != "read_reviews":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .reader import read_reviews

        return read_reviews


__all__ = ["Reviews", "read_reviews"]
