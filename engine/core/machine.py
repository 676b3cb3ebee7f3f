"""What this process may use of its machine."""

import atexit
import contextlib
import math
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from .errors import InputError

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or its container's CPU quota, rounded up, if that is less."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _cgroup_folders("cpu"):
        quota = _limits(folder / "cpu.max") or _limits(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(quota) == 2:
            counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def usable_memory() -> int:
    """The machine's bytes of memory, or its container's limit if that is less."""
    sizes = [psutil.virtual_memory().total]
    for folder in _cgroup_folders("memory"):
        sizes += _limits(folder / "memory.max") or _limits(folder / "memory.limit_in_bytes")
    return min(sizes)


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, whose limits hold too.

    Version 1 has a tree for each controller, and version 2 one tree, which lists no controller. In a container the
    tree's root can be the container's own group, so that only the root exists.
    """
    try:
        lines = OWN_CGROUPS.read_text(errors="replace").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUPS / (controllers and controller) / one for one in (group, *group.parents))


def _limits(*files: Path) -> list[int]:
    """The numbers in these files. There are none if a file is missing, or sets no limit with `max` or -1."""
    try:
        numbers = [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []


def thread_count(asked: int | None) -> int:
    """What a user asked for, or one per core."""
    if asked is not None and asked < 1:
        raise InputError(f"The number of threads cannot be {asked}. Give 1 or more.")
    return asked or usable_cores()


def writable_cache(wanted: Path) -> Path:
    """The wanted folder if it can be written to, or else a temporary one of the same name, which is this user's own."""
    if _is_writable(wanted):
        return wanted
    try:
        reusable = Path(tempfile.gettempdir()) / f"whystars_cache_{os.getuid()}"
        with contextlib.suppress(FileExistsError):
            reusable.mkdir(mode=0o700)
        # A cache holds code, so one that another user could have filled is not used.
        found = reusable.lstat()
        is_private = found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077
        if is_private and _is_writable(reusable / wanted.name):
            return reusable / wanted.name
        for_this_process = tempfile.mkdtemp(prefix="whystars_cache_")
    except OSError as error:
        raise InputError(
            f"Neither {wanted.parent} nor a temporary folder can be written to. "
            "Set XDG_CACHE_HOME or TMPDIR to a folder that can."
        ) from error
    atexit.register(shutil.rmtree, for_this_process, ignore_errors=True)
    return Path(for_this_process)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
