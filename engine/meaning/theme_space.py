"""Places clauses so that those which make one point lie close together, and tells what each complaint finds wrong.

The encoder's own vectors group by pronoun and style as much as by point, and hardly part a small pool from a dirty one.
"""

import re
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
import scipy  # SciPy loads `linalg` on first use, so reports never pay for that import.
from scipy.special import softmax

from ..core.arrays import Array, Arrays, record_arrays, record_from_arrays
from ..core.holdout import text_hashes
from ..core.ragged import run_sums, starts_of
from ..text.clause_texts import IDIOMS
from ..text.example_clauses import example_groups, example_lines, numbered
from ..text.labelling import Opinions, Polarity
from ..text.theme_names import common_words, people
from ..text.tokens import Tokens
from .built_in import example_vectors, kept_on_disk
from .classifier import Classifier, evening_weights, fit_classifier
from .clause_classifier import ClauseClassifier, fit_clause_classifier
from .encoder import Encoder
from .features import Features, features_of
from .reader import Readings
from .rowwise import times

DIMENSIONS = 128
SHRINKAGE = 0.1
"""Added to the variance among paraphrases in every direction, as a share of its mean."""
STAND_INS = {
    "he|she": ["he", "she", "they", "dr. lee", "this doctor", "the guy", "anna", ""],
    "it": ["it", "this hotel", "the place", "this product", "the app", ""],
}
"""An example that opens with the pronoun makes the same point with any of these in its place."""
STAND_IN_WEIGHT = 2.0
FAULT_FREEDOM, POINTLESS_FREEDOM, PERSON_FREEDOM = 10, 3, 30
COMMON_WORDS_LEARNT = 3000
LEAST_FAINT = 0.15
"""A clause that was taken for neither is a faint complaint if, apart from its review, it has this chance of one."""


@dataclass(frozen=True)
class ThemeSpace:
    projection: Array
    """(the encoder's dimensions, `DIMENSIONS`)."""
    faults: ClauseClassifier
    """Of complaints: small, dirty, slow, rude and so on. Its last class is of clauses that name no fault."""
    is_pointless: Classifier
    """Of a clause's vector. Its second class is of verdicts and narrative."""
    is_person: Classifier
    """Of a single word's vector. Its second class is of people's names."""

    def opinions(self, read: Readings, tokens: Tokens, polarity: Polarity, sounds_bad: Array) -> Opinions:
        """`sounds_bad` is each clause's chance of being a complaint, judged apart from its review."""
        signs = polarity.sign
        is_faint = (signs == 0) & (sounds_bad >= LEAST_FAINT)
        spans = np.column_stack([tokens.clause_span, tokens.sentence_spans(np.arange(tokens.clauses))])
        table = pl.DataFrame(
            spans.astype(np.uint32), ["start", "stop", "sentence_start", "sentence_stop"], orient="row"
        ).with_columns(
            review=tokens.clause_review,
            sign=signs,
            faint=is_faint,
            words=_word_hashes(tokens),
            sentiment=polarity.sentiment,
            pointless=self.is_pointless.chances(read.vectors)[read.row, 1],
        )
        complains = (signs < 0) | is_faint
        faults, at = np.zeros((tokens.clauses, len(self.faults.linear.bias)), np.float32), read.row[complains]
        features = Features(read.features.keys, read.features.weights[at], read.features.scale[at])
        faults[complains] = softmax(self.faults.scores(read.vectors[at], features), axis=1)
        return Opinions(table, times(read.vectors, self.projection)[read.row], faults)


def _word_hashes(tokens: Tokens) -> pl.Series:
    """A list for each clause."""
    used, word = np.unique(tokens.words, return_inverse=True)
    clause = np.repeat(np.arange(tokens.clauses), np.diff(tokens.clause_start))
    words = pl.DataFrame({"clause": clause, "word": text_hashes(tokens.types.gather(used))[word]})
    return words.group_by("clause", maintain_order=True).agg("word")["word"]


def theme_space(encoder: Encoder, threads: int) -> ThemeSpace:
    points = example_groups("complaint_points") + example_groups("praise_points")
    pointless, faults, names = example_groups("pointless"), example_groups("faults"), sorted(people())
    faults[-1] += example_lines("neither")[::3]
    others = sorted(common_words())
    words = [others[:: len(others) // COMMON_WORDS_LEARNT + 1], names]

    def read(groups: list[list[str]]) -> tuple[Array, Array]:
        texts, numbers = numbered(groups)
        return example_vectors(encoder, texts, threads), numbers

    def train() -> Arrays:
        vectors, group = read(points + pointless)
        by_stand_in = _scatter(*read(_with_stand_ins([line for some in points + faults for line in some])))
        noise = _scatter(vectors, group) + STAND_IN_WEIGHT * by_stand_in
        projection = _discriminants(_scatter(vectors, np.zeros_like(group)), noise)
        vectors, answers = read([list(chain(*points, *faults[:-1])), list(chain(*pointless))])
        is_pointless = fit_classifier(vectors, answers, 2, POINTLESS_FREEDOM, evening_weights(answers))
        vectors, answers = read(faults)
        by_fault = fit_clause_classifier(vectors, features_of(encoder, numbered(faults)[0]), answers, FAULT_FREEDOM)
        vectors, answers = read(words)
        is_person = fit_classifier(vectors, answers, 2, PERSON_FREEDOM, evening_weights(answers))
        return record_arrays(ThemeSpace(projection, by_fault, is_pointless, is_person))

    sources = [repr(groups) for groups in (points, pointless, faults, words, IDIOMS)]
    return record_from_arrays(ThemeSpace, kept_on_disk("themes", encoder, sources, train))


def _with_stand_ins(examples: list[str]) -> list[list[str]]:
    return [
        [f"{stand_in} {found[1]}" for stand_in in stand_ins]
        for pronoun, stand_ins in STAND_INS.items()
        for example in examples
        if (found := re.fullmatch(rf"(?:but |and )?(?:{pronoun}) (.+)", example))
    ]


def _scatter(vectors: Array, group: Array) -> Array:
    """The covariance of the vectors around their groups' means. `group` rises."""
    sizes = np.bincount(group)
    deviations = vectors - (run_sums(vectors, starts_of(sizes)) / sizes[:, None])[group]
    return np.asarray(deviations.T @ deviations / len(vectors))


def _discriminants(total: Array, noise: Array) -> Array:
    """Fisher's: the directions in which clauses vary most beside paraphrases. The best are stretched a little."""
    ratios, directions = scipy.linalg.eigh(total, noise + SHRINKAGE * noise.diagonal().mean() * np.eye(len(noise)))
    return np.asarray((directions * np.maximum(ratios, 0) ** 0.25)[:, -DIMENSIONS:], np.float32)
