"""The stages before the sampler, in order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.levels import Levels, rating_levels
from ..core.progress import Progress
from ..core.ragged import run_sums
from ..core.settings import FitSettings
from ..gold.spelling import with_topic_ids
from ..models.base import Labelled
from ..models.registry import model_class
from ..predictors.valence import Valence, fit_valence
from ..reading.table import Reviews
from ..result.fit import Fit
from ..sampling.inputs import SamplingInput
from ..stats.scores import indicators
from ..text.corpus import encode
from ..text.labelling import SplitTexts, run_labellers
from .clauses import FEWEST_REVIEWS, SplitReviews, split_reviews
from .meaning import WORDS_ALONE, Encoding, ReadReviews, read_for_meaning
from .topic_setup import TopicSetup, inherited_settings, set_up_topics


@dataclass(frozen=True)
class PreparedReviews:
    settings: FitSettings
    reviews: SplitReviews
    read: ReadReviews | None
    """None for a fit from words alone."""
    encoder_problem: str | None
    setup: TopicSetup
    valence: Valence
    """The sentiment model, still with its per-fold weights, so that no review's own rating affects its labels."""
    labels: pl.DataFrame | None
    """Sentences with the aspects that people gave them."""
    sampling: SamplingInput
    notes: list[str]


def _unwatched(done: float, stage: str) -> None: ...


def prepare(
    source: Reviews,
    settings: FitSettings,
    previous: Fit | None = None,
    labels: pl.DataFrame | None = None,
    progress: Progress = _unwatched,
    encoding: Encoding = WORDS_ALONE,
    share: float = 1.0,
) -> PreparedReviews:
    """`share` is that of the fit's reviews which these are. Below one, they are a sample."""
    settings = inherited_settings(settings, previous)
    labels = labels if labels is not None and labels.height else None
    progress(0.0, "Splitting the reviews into sentences and words")
    reviews = split_reviews(source, by_opinion=encoding.source is not None)
    read = read_for_meaning(reviews, encoding, progress, share)
    setup = set_up_topics(reviews, settings, previous, read)
    labels = None if labels is None else with_topic_ids(labels, _topic_names(setup, previous))
    levels, rating_notes = _levels(np.where(setup.has_words, reviews.known_ratings, np.nan), reviews.scale, settings)

    progress(1.0, "Learning praise from complaint")
    valence = fit_valence(reviews.texts, np.where(levels is None, np.nan, reviews.known_ratings), reviews.scale)
    # Where labels will change or be added after sampling, effects drawn in the chains would only be thrown away.
    corrected = labels is not None and model_class(settings.model).learns_from_labels == "corrections"
    relabelled = read or corrected or share < 1
    sampling = SamplingInput(
        settings=settings,
        table=reviews.table.drop("text"),
        tokens=reviews.texts.tokens,
        vocabulary=setup.vocabulary,
        aspects=tuple(setup.chosen.aspects),
        topic_counts=setup.topic_counts,
        training_rows=setup.training_rows,
        levels=levels,
        polarity=None if relabelled else run_labellers([valence], reviews.texts).polarity.sign,
        labelled=None if labels is None else _labelled(labels, setup, valence),
    )
    notes = setup.notes + rating_notes
    return PreparedReviews(settings, reviews, read, encoding.problem, setup, valence, labels, sampling, notes)


def _topic_names(setup: TopicSetup, previous: Fit | None) -> dict[str, str]:
    """By id, the names of the topics that labels can mean: the aspects, and the free topics that a re-fit may keep."""
    earlier = previous.record.topics if previous else []
    names = {topic.id: topic.name for topic in earlier if not topic.is_aspect or topic.id in setup.chosen.aspects}
    return {aspect: aspect for aspect in setup.chosen.aspects} | names


def _levels(
    ratings: Array, scale: tuple[float, float] | None, settings: FitSettings
) -> tuple[Levels | None, list[str]]:
    """The ratings as levels, or None if there are none to explain, and notes for the user."""
    if not settings.use_rating:
        return None, []
    if scale is None or np.count_nonzero(~np.isnan(ratings)) < FEWEST_REVIEWS // 2:
        return None, ["Too few reviews have a rating, so the fit has topics and sentiment but no drivers."]
    levels = rating_levels(ratings, scale)
    if len(levels.stars) < 2:
        return None, ["All ratings are the same, so the fit has topics and sentiment but no drivers."]
    rounding = (
        f"{levels.rounded:,} ratings lie between two steps of the scale, and were put in the nearest of "
        f"{len(levels.stars)} ordered levels, halves up. Each level is worth the mean of its ratings."
    )
    return levels, [rounding] if levels.rounded else []


def _labelled(labels: pl.DataFrame, setup: TopicSetup, valence: Valence) -> Labelled | None:
    """The labels in the form that a model's priors take, if any of them names an aspect."""
    named = indicators(labels["aspects"], list(setup.chosen.aspects)) > 0
    if not named.any():
        return None
    texts = SplitTexts.of(labels["text"])
    signs = run_labellers([valence], texts).polarity.sign
    corpus = encode(texts.tokens, setup.vocabulary, "sentence")
    return Labelled(corpus, named, run_sums(signs, texts.tokens.review_clause_start))
