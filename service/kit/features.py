"""How a feature joins in without a central list: its module registers itself, and every process imports them all."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from types import ModuleType

Chore = Callable[[], object]
CHORES: dict[Chore, float] = {}


def every_tick(seconds: float = 0) -> Callable[[Chore], Chore]:
    """Have each scheduler call a function on every tick, or at most this often. Two may call it at once."""

    def register(chore: Chore) -> Chore:
        CHORES[chore] = seconds
        return chore

    return register


def modules_of(package: ModuleType) -> list[ModuleType]:
    return [importlib.import_module(f"{package.__name__}.{one.name}") for one in pkgutil.iter_modules(package.__path__)]


@functools.cache
def load_features() -> None:
    for part in modules_of(importlib.import_module("whystars.service")):
        modules_of(part)
