"""What the topics will be fitted with: the aspects, the vocabulary, the reviews and the number of topics."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.settings import MAX_TOPICS, FitSettings
from ..meaning.labeller import UNKNOWN_LANGUAGE
from ..models.registry import model_class
from ..result.fit import Fit
from ..text.aspects import seeds_of
from ..text.corpus import uses_terms
from ..text.languages import LANGUAGE_NAMES
from ..text.vocabulary import Vocabulary, build_vocabulary, seed_notes
from .aspect_choice import ChosenAspects, choose_aspects
from .clauses import FEWEST_REVIEWS, SplitReviews, require_reviews
from .implied_seeds import with_implied_seeds
from .meaning import ReadReviews

TOPIC_COUNTS = (2, 3, 4, 6, 8, 10, 12, 16, 20, 28, 40)
"""What `topics="auto"` tries, on top of any seeded topics."""
ONE_LANGUAGE = 0.9
"""Where this share of the reviews is in the main language, those too short to tell are taken to be in it too."""


@dataclass(frozen=True)
class TopicSetup:
    chosen: ChosenAspects
    vocabulary: Vocabulary
    has_words: Array
    """(reviews,) bool: whether the review uses any term of the vocabulary."""
    training_rows: Array
    """The reviews that the sampler sees."""
    languages: list[str]
    """Their languages, in a fit that reads for meaning."""
    topic_counts: list[int]
    """The numbers of topics to choose from."""
    notes: list[str]


def inherited_settings(settings: FitSettings, previous: Fit | None) -> FitSettings:
    """A re-fit that names no aspects keeps the user's own, in its settings so that the next one keeps them too."""
    if previous and not previous.record.pack and not settings.aspects and model_class(settings.model).seeded:
        return settings.model_copy(update={"aspects": previous.record.settings.aspects})
    return settings


def set_up_topics(
    reviews: SplitReviews, settings: FitSettings, previous: Fit | None, read: ReadReviews | None
) -> TopicSetup:
    tokens = reviews.texts.tokens
    training = tokens.take(~reviews.held_out)
    chosen = choose_aspects(training, settings, previous, read)
    given_seeds = {name: aspect.seeds for name, aspect in chosen.aspects.items()}
    vocabulary = build_vocabulary(training, given_seeds if read else seeds_of(chosen.aspects), settings.preset)
    del training
    has_words = uses_terms(tokens, vocabulary)
    require_reviews(int(has_words.sum()))
    rows, languages = np.flatnonzero(has_words & ~reviews.held_out), list[str]()
    notes = chosen.notes + ([] if chosen.pack else seed_notes(vocabulary, given_seeds))
    if read:
        vocabulary = with_implied_seeds(vocabulary, chosen, read)
        rows, languages, language_notes = _in_main_language(reviews.texts.languages, rows)
        notes += language_notes
    counts = _topic_counts(settings, len(chosen.aspects), len(rows))
    return TopicSetup(chosen, vocabulary, has_words, rows, languages, counts, notes)


def _in_main_language(detected: pl.Series, rows: Array) -> tuple[Array, list[str], list[str]]:
    """Some of the rows, their languages, and a note. Words of different languages would form topics of their own."""
    found = detected.gather(rows).fill_null(UNKNOWN_LANGUAGE)
    counts = found.filter(found != UNKNOWN_LANGUAGE).value_counts().sort("count", "language", descending=[True, False])
    if counts.is_empty() or counts["count"][0] < FEWEST_REVIEWS:
        return rows, sorted(found.unique()), []
    main, share = counts["language"][0], counts["count"][0] / counts["count"].sum()
    languages = [main, UNKNOWN_LANGUAGE] if share >= ONE_LANGUAGE else [main]
    note = (
        f"The topics' words come from the {LANGUAGE_NAMES[main]} reviews, which are {share:.0%} of all. "
        "Reviews in other languages get the same topics by meaning."
    )
    return rows[found.is_in(languages).to_numpy()], languages, [note] if share < ONE_LANGUAGE else []


def _topic_counts(settings: FitSettings, aspects: int, reviews: int) -> list[int]:
    if settings.topics == "auto":
        most = max(4, reviews // 20)
        return sorted({min(aspects + count, MAX_TOPICS) for count in TOPIC_COUNTS if count <= most})
    topics = settings.topics or min(model_class(settings.model).default_topics(aspects, reviews), MAX_TOPICS)
    if topics < aspects:
        raise InputError(
            f"The number of topics counts the seeded ones too, and there are {aspects} aspects. "
            f"Ask for at least {aspects} topics, or give fewer aspects."
        )
    return [topics]
