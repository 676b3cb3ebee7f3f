"""Finds the sentences that tell of something grave, as learnt from model-written examples.

The encoder is too slow to read everything. So a screen that looks only at tokens picks out a few clauses in a hundred,
and the encoder reads those, each alone and in its sentence. A text gets the same answer alone and in any batch.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.special import softmax

from ...core.arrays import Array, Arrays, record_arrays, record_from_arrays
from ...core.grave_kinds import GRAVE_KINDS
from ...text.clause_texts import IDIOMS, plain
from ...text.example_clauses import example_groups, example_lines, numbered
from ...text.tokens import Tokens
from ..built_in import example_vectors, kept_on_disk
from ..clause_classifier import ClauseClassifier, fit_clause_classifier
from ..encoder import Encoder
from ..features import NEGATED, PLAIN, features_of
from ..polarity import polarity_model
from ..reader import RememberingEncoder
from ..rowwise import times, unit
from .grave_evidence import naming, nearness_margins
from .passages import FULL_ECHO, SIGNS, best_echoes, passages_of, token_echoes, token_sums

FREEDOM = 10
SCREEN_ODDS, CLAUSE_ODDS, GRAVE_ODDS = -6.0, -5.0, -3.5
"""The log odds from which the encoder reads a clause, from which it reads its sentence, and from which it is grave."""
SENTENCE_SAY = 0.5
"""The sentence holds any denial or supposing, but a long one drowns the clause that matters."""
TONE_WEIGHT, TONE_DOUBT = 5, 2
"""A clause needs more evidence the more of its review is praise. So many clauses of no praise are counted in."""
LENGTH_WEIGHT = 1
"""It also needs more in a long review, which has more chances of a false alarm. This is per log of its clauses."""
NEARNESS_WEIGHT, NAMING_WEIGHT = 16, 5
"""The log odds for each unit of `nearness_margins`, and those lost by a sentence with no word for its kind."""
DENIAL_WEIGHT = 6
"""A negation that reads as praise, such as "nobody got ill", is a denial. "No smoke alarm" is a complaint."""
SUPPOSING = r"\b((check|look|search|inspect)(ed|ing)? (\w+ ){0,3}for|afraid|feared|worried|warned)\b"
DENYING = r"\b(no|not|none|never|nothing)\b|n't"
"""Together, as in "we looked for bugs and found none", these make a denial that the encoder does not see."""
LEAST_ECHO, LIKE_OWN = 0.55, 0.75
_NOTHING_FOUND = pl.DataFrame(
    schema={"review": pl.UInt32, "kind": pl.String, "start": pl.Int64, "stop": pl.Int64, "score": pl.Float64}
)


@dataclass(frozen=True)
class WatchModel:
    screen: ClauseClassifier
    """Of the `GRAVE_KINDS`, then clauses that only sound grave, other clauses that are no praise, and praise."""
    judge: ClauseClassifier
    """Of the `GRAVE_KINDS`, then clauses that only sound grave, and all others, which would outnumber those."""
    examples: Array
    """(examples, dimensions) int8: the directions of the grave examples, and of those that only sound grave."""
    groups: Array
    """(examples,): their classes."""


@cache
def watch_model(encoder: Encoder) -> WatchModel:
    grave, lookalikes = example_groups("grave"), example_lines("not_grave")

    def train() -> Arrays:
        # Any ordinary clauses would do as a background, so a change to these does not call for training again.
        ordinary = _ordinary_clauses({line for group in grave for line in group})
        texts, answers = numbered([*grave, lookalikes, ordinary, example_lines("praise")[::2]])
        features = features_of(encoder, texts)
        screen = fit_clause_classifier(token_sums(encoder, features), features, answers, FREEDOM)
        vectors, kept = example_vectors(encoder, texts, 1), answers <= len(grave)
        judge = fit_clause_classifier(vectors, features, answers.clip(0, len(grave) + 1), FREEDOM)
        examples = np.rint(127 * vectors[kept] / np.abs(vectors[kept]).max(1, keepdims=True)).astype(np.int8)
        return record_arrays(WatchModel(screen, judge, examples, answers[kept]))

    return record_from_arrays(WatchModel, kept_on_disk("watch", encoder, [repr((grave, lookalikes, IDIOMS))], train))


@cache
def _polarity(encoder: Encoder) -> ClauseClassifier:
    return polarity_model(encoder, 1)


def _ordinary_clauses(grave: set[str]) -> list[str]:
    """Complaints and narrative. A group of complaints with many grave ones is left out, as its others may be grave."""
    groups = [*example_groups("complaint_points"), *example_groups("faults")]
    lines = [line for group in groups if len(grave.intersection(group)) < len(group) / 6 for line in group]
    return [line for line in (*lines, *example_lines("complaint"), *example_lines("neither")[::2]) if line not in grave]


def find_grave(texts: pl.Series, source: RememberingEncoder, tokens: Tokens | None = None) -> pl.DataFrame:
    """For each `review` and `kind` that it tells of, the `start` and `stop` of its plainest sentence on that."""
    model, encoder, passages = watch_model(source.encoder), source.encoder, passages_of(texts, tokens)
    features = features_of(encoder, passages["clause"].to_list())
    screened = model.screen.scores(token_sums(encoder, features), features)
    review = passages["review"].to_numpy()
    clauses, praise = np.bincount(review)[review], np.bincount(review, softmax(screened, axis=1)[:, -1])[review]
    doubt = TONE_WEIGHT * praise / (clauses + TONE_DOUBT) + LENGTH_WEIGHT * np.log(clauses)
    passages = passages.with_columns(doubt=doubt).filter(_log_odds(screened).max(1) - doubt >= SCREEN_ODDS)
    if passages.is_empty():  # As for most reviews that are scored alone.
        return _NOTHING_FOUND.clone()

    passages = passages.filter(~(pl.col("clause").str.contains(SUPPOSING) & pl.col("sentence").str.contains(DENYING)))

    def judge(column: str) -> Array:
        read = passages[column]
        vectors, words = unit(source.encode(read)), features_of(encoder, read.to_list())
        is_negated = words.weights @ (words.contexts == NEGATED) > 0
        relief = softmax(_polarity(encoder).scores(vectors, words), axis=1)[:, 1] * is_negated
        against = passages["doubt"].to_numpy() + DENIAL_WEIGHT * relief
        nearness = NEARNESS_WEIGHT * nearness_margins(vectors, model.examples, model.groups)
        return np.asarray(_log_odds(model.judge.scores(vectors, words)) + nearness - against[:, None])

    alone = judge("clause")
    may_be = alone.max(1) >= CLAUSE_ODDS
    passages = passages.filter(may_be)
    odds = (1 - SENTENCE_SAY) * alone[may_be] + SENTENCE_SAY * judge("sentence")
    odds -= NAMING_WEIGHT * (1 - naming(encoder, passages["sentence"]))
    judged = passages.with_columns(kind=pl.Series(list(GRAVE_KINDS)).gather(odds.argmax(1)), score=odds.max(1))
    return _plainest(judged.filter(pl.col("score") >= GRAVE_ODDS))


def find_like(texts: pl.Series, sentence: str, source: RememberingEncoder) -> pl.DataFrame:
    """The same for reviews that say what a user's sentence says.

    A clause's score is the mean of its cosine with the sentence, and of how far it echoes the sentence's words, which
    is the screen too. Opposites have similar vectors, so praise is never like a complaint, nor a complaint like praise.
    """
    encoder, passages, asked = source.encoder, passages_of(texts), plain(pl.Series([sentence]))
    features = features_of(encoder, passages["clause"].to_list())
    tokens = features.where(features.contexts == PLAIN)
    echo = best_echoes(tokens.weights, token_echoes(encoder, tokens.tokens, asked.item())).mean(axis=1) / FULL_ECHO
    passages = passages.with_columns(echo=echo).filter(echo >= LEAST_ECHO)
    read = pl.concat([asked, passages["clause"]])
    vectors, polarity = unit(source.encode(read)), _polarity(encoder)
    signs = SIGNS[polarity.scores(vectors, features_of(encoder, read.to_list())).argmax(1)]
    cosines = np.where(signs * signs[0] < 0, 0, times(vectors, vectors[:1].T)[:, 0])[1:]
    scored = passages.with_columns(kind=pl.lit(""), score=(pl.col("echo") + pl.Series(cosines)) / 2)
    return _plainest(scored.filter(pl.col("score") >= LIKE_OWN))


def grave_kinds(texts: pl.Series, source: RememberingEncoder, tokens: Tokens | None = None) -> list[list[str]]:
    """For each text, the kinds that it tells of."""
    kinds: list[list[str]] = [[] for _ in range(len(texts))]
    for review, kind in find_grave(texts, source, tokens).select("review", "kind").iter_rows():
        kinds[review].append(kind)
    return kinds


def _plainest(found: pl.DataFrame) -> pl.DataFrame:
    """Of passages with a `kind` and a `score`, the best of each kind in each review."""
    best = found.sort("review", "kind", -pl.col("score"), "start").unique(["review", "kind"], keep="first")
    return best.sort("review", "kind").select("review", "kind", "start", "stop", "score")


def _log_odds(scores: Array) -> Array:
    """(texts, kinds): of each kind against none."""
    kinds = len(GRAVE_KINDS)
    return np.asarray(scores[:, :kinds] - np.logaddexp.reduce(scores[:, kinds:], axis=1, keepdims=True))
