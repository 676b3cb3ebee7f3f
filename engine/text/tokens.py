"""Reviews as sentences, clauses and words. A text's tokens depend on nothing but the text."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.ragged import gather_rows, row_numbers, starts_of
from ..kernels import tokenise as scan
from .characters import character_tables
from .opinions import regroup, spelling_cues
from .sides import find_sides, sides_at
from .spellings import SPECIAL, interpret

BATCH_BYTES = 1 << 24
BATCH_SPELLINGS = 1 << 17
_SALT = secrets.randbits(63) | 1
"""Keeps a text from being written to collide in the hash table. No result depends on it."""


@dataclass(frozen=True)
class Tokens:
    """No clause or sentence is empty. A review without words has no sentence."""

    types: pl.Series
    """Distinct lower-case words. Some may not occur."""
    words: Array
    """(tokens,) int32, into `types`."""
    clause_start: Array
    """(clauses + 1,) int64, into `words`."""
    clause_span: Array
    """(clauses, 2) uint32: character offsets in the review."""
    sentence_start: Array
    """(sentences + 1,) int64, into the clauses."""
    review_start: Array
    """(reviews + 1,) int64, into the sentences."""
    after_mark: Array
    """(clauses,) bool: False where a contrast word alone began the clause."""
    side: Array
    """(clauses,) int8: 1 under a heading such as "Liked:", -1 under one such as "Disliked:", and otherwise 0."""

    def __len__(self) -> int:
        return len(self.review_start) - 1

    @property
    def clauses(self) -> int:
        return len(self.clause_span)

    @property
    def review_clause_start(self) -> Array:
        """(reviews + 1,) into the clauses."""
        return np.take(self.sentence_start, self.review_start)

    @property
    def review_word_start(self) -> Array:
        """(reviews + 1,) into `words`."""
        return np.take(self.clause_start, self.review_clause_start)

    @property
    def clause_review(self) -> Array:
        """(clauses,) uint32: the review that each clause belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(self.review_clause_start))

    def sentence_spans(self, clauses: Array) -> Array:
        """(clauses, 2) uint32: the character offsets of the sentence that each of these clauses is in."""
        sentence = np.searchsorted(self.sentence_start, clauses, side="right") - 1
        first, last = self.sentence_start[sentence], self.sentence_start[sentence + 1] - 1
        return np.column_stack([self.clause_span[first, 0], self.clause_span[last, 1]])

    def take(self, rows: Array) -> "Tokens":
        """The reviews at these row numbers, or under this mask. `types` stays as it is."""
        rows = row_numbers(rows)
        review_start, sentences = gather_rows(self.review_start, rows)
        sentence_start, clauses = gather_rows(self.sentence_start, sentences)
        clause_start = starts_of(self.clause_start[clauses + 1] - self.clause_start[clauses])
        word_start, step = self.review_word_start, 1 << 13
        # In slices, since an index of every word would be twice the size of the words.
        words = [self.words[gather_rows(word_start, rows[at : at + step])[1]] for at in range(0, len(rows) or 1, step)]
        spans, marks, side = self.clause_span[clauses], self.after_mark[clauses], self.side[clauses]
        return Tokens(self.types, np.concatenate(words), clause_start, spans, sentence_start, review_start, marks, side)

    def sample(self, reviews: int) -> "Tokens":
        """At most this many reviews, evenly spread."""
        return self if len(self) <= reviews else self.take(np.arange(reviews) * len(self) // reviews)


def tokenise(texts: pl.Series, by_opinion: bool = False) -> Tokens:
    """Split each text into sentences, clauses and words. A null is an empty text.

    Clauses end at commas and contrast words or, `by_opinion`, where one opinion ends and the next begins.
    A heading that gives a passage its side is in no clause.
    """
    texts, passages = find_sides(texts.cast(pl.String).fill_null(""))
    tokens = tokenise_whole(texts, by_opinion)
    return replace(tokens, side=sides_at(passages, tokens.clause_review, tokens.clause_span[:, 0]))


def tokenise_whole(texts: pl.Series, by_opinion: bool = False) -> Tokens:
    """The same for texts with no null, but headings are words like any others."""
    text_start = starts_of(texts.str.len_bytes().to_numpy())
    lexicon = _Lexicon()
    parts, done = [], 0
    while done < len(texts):
        stop = max(done + 1, int(np.searchsorted(text_start, text_start[done] + BATCH_BYTES)) - 1)
        data = np.frombuffer(b"".join(texts[done:stop].cast(pl.Binary).to_list()), np.uint8)
        parts.append(_tokenise_batch(data, text_start[done : stop + 1] - text_start[done], lexicon, by_opinion))
        done += len(parts[-1])
    return _join(parts, lexicon.words)


class _Lexicon:
    """The words met so far, and the kernel's row for each spelling."""

    def __init__(self) -> None:
        self.words: dict[str, int] = {"not": 0}
        self._spellings: dict[str, int] = {}
        self._rows = np.empty((0, 4), np.int32)

    def rows(self, spellings: list[str]) -> Array:
        known = self._spellings
        numbers = np.array([known.setdefault(spelling, len(known)) for spelling in spellings], np.int64)
        new = [spellings[at] for at in np.flatnonzero(numbers >= len(self._rows)).tolist()]
        added = np.fromiter(chain.from_iterable(map(self._row, new)), np.int32, 4 * len(new))
        self._rows = np.concatenate([self._rows, added.reshape(-1, 4)])
        return self._rows[numbers]

    def _row(self, spelling: str) -> tuple[int, int, int, int]:
        if spelling.isascii() and spelling.isalpha() and spelling not in SPECIAL:
            return 0, self.words.setdefault(spelling, len(self.words)), -1, -1
        role, words, stem = interpret(spelling)
        return role, self._number(words[0]), self._number(words[1] if words[1:] else None), self._number(stem)

    def _number(self, word: str | None) -> int:
        return -1 if word is None else self.words.setdefault(word, len(self.words))


_NO_TYPES = pl.Series("word", [], pl.String)


def _tokenise_batch(data: Array, text_start: Array, lexicon: _Lexicon, by_opinion: bool) -> Tokens:
    """The tokens of the first text and of as many more as fit, numbered by `lexicon`."""
    most = len(data) // 2 + len(text_start)  # a word and what parts it from the next take two bytes
    longest = int(np.diff(text_start).max())
    slots = np.zeros(1 << (longest + min(len(data), BATCH_SPELLINGS)).bit_length() + 1, np.int32)
    letters, spelling_start = np.empty(len(data) + most, np.uint32), np.empty(most + 1, np.int64)
    spellings, gaps, spans = np.empty(most, np.int32), np.empty(most, np.uint8), np.empty((most, 2), np.uint32)
    keys, word_start = np.empty(most, np.int64), np.empty(len(text_start), np.int64)
    kinds, lower = character_tables()
    reviews, distinct = scan.scan_words(
        data, text_start, kinds, lower, _SALT, slots, keys, letters, spelling_start, spellings, gaps, spans, word_start
    )
    spelt = letters[: spelling_start[distinct]].tobytes().decode("utf-32-le").split(" ")[:-1]
    rows = lexicon.rows(spelt)
    if by_opinion:
        scanned = spellings[: word_start[reviews]]
        regroup(spelling_cues(spelt)[scanned], rows[scanned, scan.ROLE], gaps[: len(scanned)])

    room = word_start[reviews] + 1
    words, after_mark = np.empty(2 * room, np.int32), np.empty(room, bool)
    clause_start, sentence_start = np.empty(room, np.int64), np.empty(room, np.int64)
    clause_span, review_start = np.empty((room, 2), np.uint32), np.empty(reviews + 1, np.int64)
    found = words, clause_start, clause_span, after_mark, sentence_start, review_start
    scan.split_clauses(spellings, gaps, spans, word_start[: reviews + 1], rows, lexicon.words["not"], *found)
    sentences = review_start[-1]
    clauses = sentence_start[sentences]
    return Tokens(
        _NO_TYPES,
        words[: clause_start[clauses]].copy(),
        clause_start[: clauses + 1].copy(),
        clause_span[:clauses].copy(),
        sentence_start[: sentences + 1].copy(),
        review_start,
        after_mark[:clauses].copy(),
        np.zeros(clauses, np.int8),
    )


def _join(parts: Sequence[Tokens], index: dict[str, int]) -> Tokens:
    """Parts whose words are all numbered by `index`, as one."""
    return Tokens(
        pl.Series("word", list(index), pl.String),
        np.concatenate([np.empty(0, np.int32), *(part.words for part in parts)]),
        _chain([part.clause_start for part in parts]),
        np.concatenate([np.empty((0, 2), np.uint32), *(part.clause_span for part in parts)]),
        _chain([part.sentence_start for part in parts]),
        _chain([part.review_start for part in parts]),
        np.concatenate([np.empty(0, bool), *(part.after_mark for part in parts)]),
        np.zeros(sum(part.clauses for part in parts), np.int8),
    )


def _chain(starts: list[Array]) -> Array:
    joined, at = np.zeros(1 + sum(len(start) - 1 for start in starts), np.int64), 0
    for start in starts:
        joined[at : at + len(start)] = start + joined[at]
        at += len(start) - 1
    return joined
