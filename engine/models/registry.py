"""Models by their public names. `sticky-lda` is the class `StickyLda` in `sticky_lda.py`."""

import importlib

from ..core.settings import ModelName
from .base import Model


def model_class(name: ModelName) -> type[Model]:
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    found: type[Model] = getattr(module, name.title().replace("-", ""))
    return found
