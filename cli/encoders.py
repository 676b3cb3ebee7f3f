"""Getting the sentence encoder onto a machine."""

import shutil
import sys
from pathlib import Path

from ..engine.core.errors import EncoderUnavailableError
from ..engine.core.progress import Progress
from ..engine.core.settings import NO_ENCODER, default_encoder
from ..engine.meaning.cache import convert_once, converted_folder
from ..engine.meaning.source import OPTIONAL_FILES, REQUIRED_FILES, published_files, source_key
from ..engine.result.storage import writing_to
from .progress import progress_bar


def copy_encoder(name: str, folder: Path, progress: Progress) -> None:
    published = published_files(name, progress)
    with writing_to(folder):
        for file in REQUIRED_FILES + OPTIONAL_FILES:
            if not (published / file).exists():
                (folder / file).unlink(missing_ok=True)  # Another encoder may have left it.
            elif folder.resolve() != published.resolve():
                (folder / file).parent.mkdir(exist_ok=True)
                shutil.copyfile(published / file, folder / file)


def fetch_for_server() -> None:
    """Fetch the default encoder without loading it, or say that fits must do without."""
    if (name := default_encoder()) == NO_ENCODER:
        return
    try:
        with progress_bar() as progress:
            convert_once(name, converted_folder(source_key(name)), progress)
    except EncoderUnavailableError as error:
        print(f"{error}\nUntil it can be had, fits read words alone and find fewer complaints.\n", file=sys.stderr)
