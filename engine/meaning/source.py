"""An encoder as it is published: its files on the Hugging Face hub or in a folder, and what they describe."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from ..core.errors import EncoderUnavailableError
from ..core.progress import Progress
from ..core.settings import DEFAULT_ENCODER

PINNED_REVISIONS = {DEFAULT_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"}

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
MODULES, POOLING, SENTENCE_CONFIG = "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"
REQUIRED_FILES = (CONFIG, TOKENIZER, WEIGHTS)
OPTIONAL_FILES = (MODULES, POOLING, SENTENCE_CONFIG)
MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
MOST_TOKENS = 256


@contextmanager
def reading_encoder(name: str) -> Iterator[None]:
    """Report any failure as the encoder's. The libraries that read its files share no class of error but Exception."""
    try:
        yield
    except Exception as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else _first_line(error)
        raise EncoderUnavailableError(
            f"The encoder {name} cannot be used: {cause}. Give a whole copy of a BERT, RoBERTa or XLM-RoBERTa "
            f"sentence encoder with mean pooling, such as {DEFAULT_ENCODER}."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@dataclass(frozen=True)
class Architecture:
    layers: int
    heads: int
    epsilon: float
    """Of the layer normalisations."""
    first_position: int
    """The row of the position table that a text's first token takes."""
    max_tokens: int
    lower_case: bool


def read_architecture(folder: Path) -> Architecture:
    """Raises ValueError, saying why, for a model that `Network` would not compute faithfully."""

    def read(name: str, default: Any) -> Any:
        return json.loads((folder / name).read_bytes()) if (folder / name).exists() else default

    config, sentence_config = read(CONFIG, {}), read(SENTENCE_CONFIG, {})
    if config.get("model_type") not in MODEL_TYPES:
        raise ValueError(f"its type is {config.get('model_type')}, which is not one of {', '.join(MODEL_TYPES)}")
    if config.get("hidden_act") != "gelu" or config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("it does not use GELU and absolute positions")
    poolings = [key for key, on in read(POOLING, {}).items() if key.startswith("pooling_mode_") and on]
    steps = {module["type"].rpartition(".")[2] for module in read(MODULES, [])}
    if poolings not in ([], ["pooling_mode_mean_tokens"]) or steps - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError("its vector of a text is not the mean of its vectors of the tokens")
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = config["max_position_embeddings"] - first_position
    return Architecture(
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        epsilon=config["layer_norm_eps"],
        first_position=first_position,
        max_tokens=min(sentence_config.get("max_seq_length") or MOST_TOKENS, MOST_TOKENS, positions),
        lower_case=bool(sentence_config.get("do_lower_case")),
    )


def fingerprint(folder: Path) -> str:
    """Of the weights and the tokenizer, wherever they are kept."""
    digest = hashlib.sha256()
    for name in (WEIGHTS, TOKENIZER):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def is_folder(name: str) -> bool:
    """A name on the hub has the form owner/model. Anything else is meant as a folder."""
    return Path(name).expanduser().is_dir() or name.count("/") != 1 or name.startswith((".", "/", "~"))


def source_key(name: str) -> str:
    """Changes when the files behind the name may have. It takes no network call and reads no file."""
    if not is_folder(name):
        return f"{name}@{PINNED_REVISIONS.get(name)}"
    folder = Path(name).expanduser().resolve()
    if missing := [file for file in REQUIRED_FILES if not (folder / file).is_file()]:
        cause = f"has no {' or '.join(missing)}" if folder.is_dir() else "is not a folder"
        raise EncoderUnavailableError(
            f"The encoder {name} {cause}. Give a folder that holds {', '.join(REQUIRED_FILES)}, "
            "or a name on the Hugging Face hub in the form owner/model."
        )
    stats = [(folder / file).stat() for file in REQUIRED_FILES + OPTIONAL_FILES if (folder / file).exists()]
    return f"{folder}@{[(stat.st_size, stat.st_mtime_ns) for stat in stats]}"


def published_files(name: str, progress: Progress) -> Path:
    """The folder of the encoder's files, which are downloaded unless they are on this machine."""
    if is_folder(name):
        return Path(name).expanduser()
    revision = PINNED_REVISIONS.get(name)
    kept = [hub.try_to_load_from_cache(name, file, revision=revision) for file in REQUIRED_FILES + OPTIONAL_FILES]
    if all(isinstance(path, str) for path in kept):
        return Path(str(kept[0])).parent
    return _download(name, revision, progress)


def _download(name: str, revision: str | None, progress: Progress) -> Path:
    # Slow to import, and needed only once on a machine.
    from huggingface_hub.errors import EntryNotFoundError
    from tqdm import tqdm  # type: ignore[import-untyped]

    def fetch(file: str, bar: Any = None) -> Path:
        try:
            return Path(hub.hf_hub_download(name, file, revision=revision, tqdm_class=bar or silent))
        except Exception as error:
            raise _not_downloaded(name, error) from error

    def describe(file: str) -> hub.HfFileMetadata | None:
        # Unlike a download, this request is not retried, so a machine with no network finds out at once.
        try:
            url = hub.hf_hub_url(name, file, revision=revision)
            return hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        except Exception as error:  # The client raises its own errors, its HTTP library's and the system's.
            if file in OPTIONAL_FILES and isinstance(error, EntryNotFoundError):
                return None
            raise _not_downloaded(name, error) from error

    silent: Any = partial(tqdm, disable=True)
    files = {file: found for file in REQUIRED_FILES + OPTIONAL_FILES if (found := describe(file))}
    revision = revision or files[CONFIG].commit_hash
    folder = fetch(CONFIG).parent
    for file in files.keys() & OPTIONAL_FILES:
        fetch(file)
    with reading_encoder(name):
        read_architecture(folder)  # Refuse a model of another kind before its weights are fetched.

    total = max(1, sum(files[file].size or 0 for file in (TOKENIZER, WEIGHTS)))
    stage, done = f"Downloading the encoder {name} ({total / 1e6:.0f} MB, only once)", 0.0
    stopped: list[Exception] = []

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, initial: int = 0, **_: Any) -> None:
            super().__init__(disable=True)
            self.update(initial)

        def update(self, n: float = 1) -> None:
            nonlocal done
            done += n
            try:
                progress(min(done / total, 1.0), stage)
            except Exception as error:
                stopped.append(error)
                raise

    try:
        fetch(TOKENIZER, Bar)
        fetch(WEIGHTS, Bar)
    finally:
        if stopped:  # A caller cancels its job by raising from `progress`, which is no failure of the download.
            raise stopped[0]
    return folder


def _not_downloaded(name: str, error: Exception) -> EncoderUnavailableError:
    return EncoderUnavailableError(
        f"The encoder {name} could not be downloaded from the Hugging Face hub ({_first_line(error)}). "
        "Check the name and the network, or give a folder that holds the encoder's files."
    )
