"""What this process may use of its machine."""

import os

from .errors import InputError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(asked: int | None) -> int:
    """What a user asked for, or one per core."""
    if asked is not None and asked < 1:
        raise InputError(f"The number of threads cannot be {asked}. Give 1 or more.")
    return asked or usable_cores()
