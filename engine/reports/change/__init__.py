"""Which complaints rose or fell between two periods, read by one model."""

from .report import what_changed
from .rows import Change, ChangeReport, ThemeChange

__all__ = ["Change", "ChangeReport", "ThemeChange", "what_changed"]
