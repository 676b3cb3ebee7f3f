"""Whether each aspect is what it claims to be: one subject, and the one that it was given."""

from importlib import resources

import numpy as np
import polars as pl

from ..core.annotations import LIKELY, Annotations
from ..core.arrays import Array
from ..core.record import Topic
from ..meaning.aspect_classifier import centred
from ..meaning.built_in import example_vectors
from ..meaning.rowwise import unit
from ..result.scorer import Scorer
from ..text.clause_texts import plain
from ..text.function_words import function_words
from ..text.stop_words import SAMPLE, Languages
from ..text.tokens import tokenise

FEWEST_REVIEWS = 3
"""Seeds that find fewer reviews than this point to nothing."""
FEWEST_CLAUSES, MOST_CLAUSES = 20, 300
"""What a topic means is judged from so many of its clauses."""
LEAST_COHERENCE = 0.05
"""The mean cosine of two of an aspect's clauses. That of any two clauses is zero."""
LEAST_LIKENESS = 0.33
"""The cosine of an aspect's clauses, taken together, to the nearest of its name, description, seeds and examples."""
FAR_NAME, NEAR_NAME = 0.15, 0.6
"""A name is misplaced when it is this far from its own clauses, and this near to those of another topic."""
APART_NAME, FEWEST_NEAR_NAME = 0.25, 10
"""A name with no description is also misplaced when it is this far from its clauses, yet so many others are near it."""
TOP_WORDS = 10

NO_SUBJECT = "Its seeds are words that any sentence may hold, so they name no subject."
NOT_FOUND = "Its seeds find hardly any review."
SCATTERED = "Its sentences have little in common."
STRAYED = "Its sentences have little to do with its name and seeds."
MISNAMED = "Its name suits other sentences, and not most of its own."

_LINES = resources.files("whystars.engine.text").joinpath("empty_words.txt").read_text("utf-8").splitlines()
EMPTY_WORDS = [word for line in _LINES if not line.startswith("#") for word in line.split()]
GENERAL_NOUNS = "time times day days week weeks month months year years people person place part point fact"
"""As seeds these alone name no subject, though a sentence with one may well have one."""


def aspect_doubts(topics: list[Topic], scorer: Scorer, annotations: Annotations, texts: pl.Series) -> dict[int, str]:
    """By index, the aspects that are in doubt, and why. `texts` are the annotated reviews."""
    reviews = (annotations.mention >= LIKELY).sum(axis=0)
    meanings = _Meanings(scorer, annotations, texts) if scorer.meaning else None
    doubts: dict[int, str | None] = {}
    empty = _empty_words(texts)
    for k, topic in enumerate(topics):
        if not topic.is_aspect:
            continue
        # A phrase such as "to go" or a prefix such as "use*" can name a subject that its words do not.
        if _has_seeds_alone(topic) and all(seed.isdigit() or seed.lower() in empty for seed in topic.seeds):
            doubts[k] = NO_SUBJECT
        elif _has_seeds_alone(topic) and reviews[k] < FEWEST_REVIEWS:
            doubts[k] = NOT_FOUND
        elif reviews[k] >= FEWEST_CLAUSES:
            doubts[k] = meanings.doubt(k, topic) if meanings else _doubt_from_words(k, scorer)
    return {k: reason for k, reason in doubts.items() if reason}


def _has_seeds_alone(topic: Topic) -> bool:
    return not (topic.about or topic.examples)


def _empty_words(texts: pl.Series) -> frozenset[str]:
    """The words that name no subject: the English ones, and the function words of the reviews' main language."""
    main = Languages(tokenise(texts.gather_every(len(texts) // SAMPLE + 1))).main
    return function_words()["english"].union(EMPTY_WORDS, GENERAL_NOUNS.split(), list(function_words().values())[main])


def _doubt_from_words(k: int, scorer: Scorer) -> str | None:
    """Seeds only draw a topic to where it begins. If none is among its top words, it has gone elsewhere."""
    top = np.argsort(-scorer.word_probabilities[:, k], kind="stable")[:TOP_WORDS]
    return None if (scorer.vocabulary.seed_topic[top] == k).any() else STRAYED


class _Meanings:
    """What a sample of each topic's clauses means."""

    def __init__(self, scorer: Scorer, annotations: Annotations, texts: pl.Series) -> None:
        assert scorer.meaning is not None
        assert scorer.source is not None
        self.source, self.centre = scorer.source, scorer.meaning.centre
        step = (pl.len() // MOST_CLAUSES + 1).over("topic")
        likely = annotations.mentions.filter(pl.col("probability") >= LIKELY)
        sample = likely.filter(pl.int_range(pl.len()).over("topic") % step == 0)
        clauses = texts.gather(sample["review"]).str.slice(sample["start"], sample["stop"] - sample["start"])
        read = scorer.meaning.reader.read(plain(clauses), self.source)
        vectors, topic = centred(read.vectors, self.centre)[read.row], sample["topic"].to_numpy()
        self.counts = np.bincount(topic, minlength=annotations.mention.shape[1])
        self.sums = np.zeros((len(self.counts), vectors.shape[1]), np.float32)
        np.add.at(self.sums, topic, vectors)
        self.vectors = vectors
        # Any short text lies near any other, so what words with no subject share is left out of a likeness.
        empty = centred(example_vectors(self.source.encoder, EMPTY_WORDS, self.source.threads), self.centre)
        self.brevity = unit(empty.mean(axis=0, keepdims=True))

    def doubt(self, k: int, topic: Topic) -> str | None:
        count = self.counts[k]
        if (self.sums[k] @ self.sums[k] - count) / max(count * (count - 1), 1) < LEAST_COHERENCE:
            return SCATTERED
        given = [topic.name, topic.about, *(seed.rstrip("* ") for seed in topic.seeds[:30]), *topic.examples[:30]]
        likeness = self._likeness([text for text in given if text], self.sums)
        if likeness[:, k].max() < LEAST_LIKENESS:
            return STRAYED
        of_name = likeness[0]
        is_misplaced = of_name[k] < FAR_NAME and of_name[self.counts >= FEWEST_CLAUSES].max(initial=0) >= NEAR_NAME
        if _has_seeds_alone(topic) and of_name[k] < APART_NAME:
            is_misplaced |= (self._likeness([topic.name], self.vectors) >= NEAR_NAME).sum() >= FEWEST_NEAR_NAME
        return MISNAMED if is_misplaced and not topic.named_automatically else None

    def _likeness(self, texts: list[str], others: Array) -> Array:
        """(texts, others) cosines."""
        vectors = centred(unit(self.source.encode(plain(pl.Series(texts)))), self.centre)
        given, rest = (unit(one - one @ self.brevity.T @ self.brevity) for one in (vectors, others))
        return np.asarray(given @ rest.T)
