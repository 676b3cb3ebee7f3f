import io

from whystars.engine.core.arrays import written
from whystars.engine.result import storage


def stored_parts(fit):
    return {name: written(write) for name, write in storage.writers(fit).items()}


def as_files(parts):
    return {name: io.BytesIO(data) for name, data in parts.items()}
