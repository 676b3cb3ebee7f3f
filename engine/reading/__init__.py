"""A user's file becomes one review table and an import report."""

from .reader import read_reviews
from .table import Reviews

__all__ = ["Reviews", "read_reviews"]
