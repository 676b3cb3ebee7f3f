"""A pretrained sentence encoder, run on the CPU."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from ..core.arrays import Array, unpack
from ..core.progress import Progress
from ..core.ragged import starts_of
from ..core.settings import DEFAULT_ENCODER
from .cache import ABOUT, NETWORK, TOKEN_TABLE, convert_once, converted_folder
from .network import Network
from .source import TOKENIZER, Architecture, reading_encoder, source_key

BATCH_TOKENS = 384
"""Few enough that a batch's values stay in the processor's cache."""
REMEMBERED_WORDS = 100_000
MOST_CHARACTERS_PER_TOKEN = 32
"""Bounds how much of a very long text is given to the tokenizer."""


class Encoder:
    """Safe to share between threads."""

    def __init__(self, name: str, folder: Path) -> None:
        about = json.loads((folder / ABOUT).read_bytes())
        self.name, self.folder = name, folder
        self.identity: str = about["identity"]
        """A fingerprint of the weights, the same for the hub's copy and a folder's."""
        self.token_vectors: Array = np.asarray(np.load(folder / TOKEN_TABLE, mmap_mode="r"))
        """(vocabulary, dimensions) float16: each token's input vector. Processes share this memory."""
        self.dimensions: int = self.token_vectors.shape[1]
        self._architecture = Architecture(**about["architecture"])
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self._architecture.max_tokens)
        with ThreadPoolExecutor(1) as pool:  # Compiling takes longest, and releases the GIL.
            compiling = pool.submit(tokenizer.compile)
            self._network = Network(unpack((folder / NETWORK).read_bytes()), self._architecture)
        self._tokenizer = compiling.result()
        self._word_ids = lru_cache(REMEMBERED_WORDS)(lambda word: self._ids(" " + word, marks=False))
        if self._tokenizer.get_vocab_size() > len(self.token_vectors) or self.dimensions != self._network.width:
            raise ValueError("its table of tokens does not match its tokenizer and its layers")

    def tokenise(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """All the texts' token ids, with those that open and close a text, and where each text starts."""
        return _end_to_end([self._ids(text, marks=True) for text in texts])

    def tokenise_words(self, words: Sequence[str]) -> tuple[Array, Array]:
        """The same for words as they stand within a text."""
        return _end_to_end(list(map(self._word_ids, words)))

    def _ids(self, text: str, *, marks: bool) -> list[int]:
        text = text[: self._architecture.max_tokens * MOST_CHARACTERS_PER_TOKEN]
        return self._tokenizer.encode(
            text.lower() if self._architecture.lower_case else text, add_special_tokens=marks
        ).ids

    def encode(self, texts: Sequence[str], threads: int = 1, progress: Progress | None = None) -> Array:
        """(texts, dimensions) float32: the mean of each text's token vectors, not scaled to unit length.

        A text's vector is the same to the last bit whatever the other texts and the number of threads.
        """
        distinct: dict[str, int] = {}
        rows = np.fromiter((distinct.setdefault(text, len(distinct)) for text in texts), np.int64, len(texts))
        ids, start = self.tokenise(list(distinct))
        vectors = np.zeros((len(distinct), self.dimensions), np.float32)

        def encode_batch(bounds: tuple[int, int]) -> int:
            first, stop = bounds
            inputs = self.token_vectors[ids[start[first] : start[stop]]]
            vectors[first:stop] = self._network.mean_vectors(inputs, start[first : stop + 1] - start[first])
            return int(start[stop])

        edges = np.unique(np.searchsorted(start, [*range(0, len(ids), BATCH_TOKENS), len(ids)]))
        pool = ThreadPoolExecutor(threads)
        try:
            # A lone batch, such as that of one review, is not worth starting a thread for.
            for tokens_done in (pool.map if len(edges) > 2 else map)(encode_batch, pairwise(edges)):
                if progress:
                    progress(tokens_done / len(ids), "Reading for meaning")
        finally:
            pool.shutdown(cancel_futures=True)
        return vectors if len(distinct) == len(rows) else vectors[rows]


def _end_to_end(rows: list[list[int]]) -> tuple[Array, Array]:
    start = starts_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return np.fromiter(chain.from_iterable(rows), np.int32, start[-1]), start


_opened: dict[Path, Encoder] = {}


def open_encoder(name_or_folder: str | Path = DEFAULT_ENCODER, progress: Progress | None = None) -> Encoder:
    """The encoder of this name on the Hugging Face hub, or in this folder. Only its first use needs the network.

    Raises EncoderUnavailableError if it cannot be had.
    """
    name = str(name_or_folder)
    folder = converted_folder(source_key(name))
    if folder not in _opened:
        convert_once(name, folder, progress or (lambda done, stage: None))
        with reading_encoder(name):
            _opened[folder] = Encoder(name, folder)
    return _opened[folder]
