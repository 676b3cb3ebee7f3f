"""The decorators that compile kernels, and where their machine code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from ..core.machine import writable_cache

Function = TypeVar("Function", bound=Callable[..., Any])

SHARED_MODULES = ("compiler", "lanes", "lane_math", "random", "normal", "units", "batches")
"""The only kernel modules that others may import. numba's cache misses edits to a callee in another file, so the
cache folder is named after a hash of these modules' source."""
INLINED = {"error_model": "numpy", "forceinline": True, "no_cpython_wrapper": True}


def cache_folder() -> Path:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if path.stem in SHARED_MODULES:
            digest.update(path.read_bytes())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("whystars")
    return writable_cache(Path(root) / f"kernels-{digest.hexdigest()[:16]}")


CACHE_FOLDER = cache_folder()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        own_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = own_folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own method first imports everything that it can compile, which slows every command.

        Stored machine code needs only the runtime, and the secrets that `hashing` gives the linker on import.
        """
        import numba.cpython.hashing  # noqa: F401

        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and its machine code is kept on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers.

    The function cannot make an array: reference counting is turned off in it, since it would stall a hot loop.
    """
    return cast(Function, numba.njit(**INLINED, _nrt=False)(function))


def inline_allocating(function: Function) -> Function:
    """As `inline`, for a function that makes arrays."""
    return cast(Function, numba.njit(**INLINED)(function))
