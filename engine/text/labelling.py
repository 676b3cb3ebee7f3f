"""The one interface for reading clauses. Sentiment, topics, meaning and what people's labels teach all use it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.ragged import run_sums
from .corpus import Corpus
from .languages import detect_languages
from .tokens import Tokens, tokenise

NO_FOLD = -1
SIDE_SENTIMENT = 0.7
"""The least strength of a clause that takes the side of its heading."""
_WANTING = """more better bigger larger could would should need needs needed wish lack lacking missing no not
    without too only except besides mehr besser wäre könnte kein keine plus pas manque más mejor
    falta più manca meer beter"""
"""Under "Disliked:", a kind word beside one of these is a wish: "more comfortable pillows"."""


@dataclass
class SplitTexts:
    """Texts, and their sentences, clauses and words."""

    texts: pl.Series
    tokens: Tokens
    folds: Array
    """(texts,): the fold of ratings that a labeller must not use for this text, as its own rating is in it, or
    `NO_FOLD`."""
    known_languages: pl.Series | None = None

    @classmethod
    def of(cls, texts: pl.Series, by_opinion: bool = False) -> "SplitTexts":
        return cls(texts, tokenise(texts, by_opinion), np.full(len(texts), NO_FOLD))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def languages(self) -> pl.Series:
        """Detected on first use."""
        if self.known_languages is None:
            self.known_languages = detect_languages(self.texts)
        return self.known_languages

    def take(self, rows: Array) -> "SplitTexts":
        languages = None if self.known_languages is None else self.known_languages.gather(rows)
        return SplitTexts(self.texts.gather(rows), self.tokens.take(rows), self.folds[rows], languages)


@dataclass(frozen=True)
class TopicLabels:
    units: Corpus
    """The stretches of text that take topics: clauses or sentences."""
    mention: Array
    """(units, topics) float32: the chance that the unit is about the topic."""
    share: Array
    """(reviews, topics) float32: how each review's words divide among the topics."""


@dataclass(frozen=True)
class Polarity:
    """Each is (clauses,) float32. The chance that a clause is neither is 1 - complaint - praise."""

    complaint: Array
    praise: Array
    sentiment: Array
    """From -1 to 1."""

    @property
    def sign(self) -> Array:
        """int8: -1 where a complaint is likelier than not, 1 where praise is, and otherwise 0."""
        sign: Array = (self.praise > 0.5).astype(np.int8) - (self.complaint > 0.5)
        return sign

    def on_sides(self, tokens: Tokens, wording: Array) -> "Polarity":
        """A clause under "Liked:" is praise and one under "Disliked:" a complaint, unless it plainly says otherwise.

        `wording` is (clauses,): 1 where a clause's own words plainly praise, -1 where they plainly complain, or 0.
        """
        side = tokens.side
        if not side.any():
            return self
        wants = run_sums(tokens.types.is_in(_WANTING.split()).to_numpy()[tokens.words], tokens.clause_start) > 0
        follows = (side != 0) & ((wording != -side) | (wants & (side < 0)))
        return Polarity(
            np.where(follows, side < 0, self.complaint),
            np.where(follows, side > 0, self.praise),
            np.where(follows, side * np.maximum(side * self.sentiment, SIDE_SENTIMENT), self.sentiment),
        )


@dataclass(frozen=True)
class ClauseVectors:
    """What each clause means. Clauses with the same text share a row."""

    row: Array
    """(clauses,)."""
    hashes: Array
    """(rows,) uint64, of the texts."""
    vectors: Array
    """(rows, dimensions) float32, centred on the fit's corpus and of length one."""


@dataclass(frozen=True)
class Opinions:
    """Clauses as themes see them."""

    table: pl.DataFrame
    """Each one's review, span, sentence, sentiment, `sign`, hashes of its `words`, and chance of being `pointless`: a
    verdict or narrative. A `faint` one was not taken for a complaint, but sounds a little like one."""
    places: Array
    """(clauses, dimensions) float32. Clauses that make one point lie close together."""
    faults: Array
    """(clauses, faults) float32: the chances of what it finds wrong. Zeros unless it may complain."""

    @property
    def signs(self) -> Array:
        return self.table["sign"].to_numpy()

    @property
    def may_complain(self) -> Array:
        return np.asarray((self.signs < 0) | self.table["faint"].to_numpy())

    @staticmethod
    def concat(parts: Sequence["Opinions"], first_reviews: Iterable[int]) -> "Opinions":
        """`first_reviews` are the new numbers of each part's first review."""
        tables = [one.table.with_columns(pl.col("review") + at) for one, at in zip(parts, first_reviews, strict=True)]
        places, faults = (np.concatenate([getattr(one, name) for one in parts]) for name in ("places", "faults"))
        return Opinions(pl.concat(tables, rechunk=True), places, faults)


@dataclass(frozen=True)
class Labels:
    topics: TopicLabels
    polarity: Polarity
    predicted: Array
    """(reviews,) float32: the rating predicted from the text alone, or NaN."""
    vectors: ClauseVectors | None = None
    opinions: Opinions | None = None

    @classmethod
    def blank(cls, tokens: Tokens) -> "Labels":
        """What is known before any labeller has run: no topics, no opinions and no rating."""
        reviews, nothing = len(tokens), np.zeros(tokens.clauses, np.float32)
        no_units = Corpus(
            np.empty(0, np.int32), np.zeros(1, np.int64), np.zeros(reviews + 1, np.int64), np.empty((0, 2), np.int64), 0
        )
        topics = TopicLabels(no_units, np.empty((0, 0), np.float32), np.empty((reviews, 0), np.float32))
        return cls(topics, Polarity(nothing, nothing, nothing), np.full(reviews, np.nan, np.float32))


class Labeller(Protocol):
    def label(self, texts: SplitTexts, so_far: Labels) -> Labels:
        """`so_far` with what this labeller adds or corrects. A text gets the same labels alone and in any batch."""
        ...


def run_labellers(labellers: Iterable[Labeller], texts: SplitTexts) -> Labels:
    labels = Labels.blank(texts.tokens)
    for labeller in labellers:
        labels = labeller.label(texts, labels)
    return labels
