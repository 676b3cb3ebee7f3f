"""The callback by which a long task reports its progress."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done and the stage, from the thread that runs the work. Raise from it to cancel."""
