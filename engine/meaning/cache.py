"""The user's cache of encoders, each converted once into the files that open quickly."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import platformdirs
from safetensors import safe_open

from ..core.arrays import Array, pack
from ..core.errors import EncoderUnavailableError
from ..core.progress import Progress
from .network import network_arrays
from .source import (
    TOKENIZER,
    WEIGHTS,
    fingerprint,
    published_files,
    read_architecture,
    reading_encoder,
)

FORMAT = 2
"""Raise this with any change to the converted files."""
ABOUT, TOKEN_TABLE, NETWORK = "about.json", "tokens.npy", "network.npz"


def converted_folder(source_key: str) -> Path:
    digest = hashlib.sha256(os.fsencode(source_key)).hexdigest()[:16]
    return Path(platformdirs.user_cache_dir("whystars")) / f"encoder-{FORMAT}-{digest}"


def is_whole(folder: Path) -> bool:
    """Whether every converted file is there, at the size it was written with."""
    try:
        sizes = json.loads((folder / ABOUT).read_bytes())["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def convert_once(name: str, folder: Path, progress: Progress) -> None:
    """One process converts while the others wait. The folder appears whole or not at all."""
    if is_whole(folder):
        return
    with _lock(folder, progress):
        if is_whole(folder):
            return
        published, partial = published_files(name, progress), folder.with_suffix(".partial")
        progress(1.0, "Preparing the encoder (only once)")
        for left_over in (partial, folder):
            shutil.rmtree(left_over, ignore_errors=True)
        try:
            with reading_encoder(name):
                _convert(published, partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _lock(folder: Path, progress: Progress) -> Iterator[None]:
    """The system frees this lock if its holder is killed."""
    import filelock  # Slow to import, and only an encoder's first use needs it.

    lock = filelock.FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=1)
        except filelock.Timeout:
            progress(0.0, "Waiting for another process to fetch the encoder")
        except OSError as error:
            raise EncoderUnavailableError(
                f"The encoder cannot be kept in {folder.parent} ({error.strerror}). "
                "Make that folder writable, or set XDG_CACHE_HOME to one that is."
            ) from error
    try:
        yield
    finally:
        lock.release()


def _convert(published: Path, folder: Path) -> None:
    architecture = read_architecture(published)
    folder.mkdir()
    with safe_open(published / WEIGHTS, "np") as tensors:
        stored_names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in tensors.keys()}  # noqa: SIM118

        def weights(name: str) -> Array:
            # The first BERT models call a normalisation's weight gamma, and its bias beta.
            old_name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
            return np.asarray(tensors.get_tensor(stored_names.get(name) or stored_names.get(old_name, name)), "f4")

        np.save(folder / TOKEN_TABLE, weights("embeddings.word_embeddings.weight").astype(np.float16))
        (folder / NETWORK).write_bytes(pack(network_arrays(weights, architecture)))
    shutil.copyfile(published / TOKENIZER, folder / TOKENIZER)
    sizes = {file.name: file.stat().st_size for file in folder.iterdir()}
    about = {"identity": fingerprint(published), "architecture": asdict(architecture), "sizes": sizes}
    (folder / ABOUT).write_text(json.dumps(about))
