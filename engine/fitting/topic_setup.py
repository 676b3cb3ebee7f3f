"""What the topics will be fitted with: the aspects, the vocabulary and the number of topics."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.settings import MAX_TOPICS, FitSettings
from ..models.registry import model_class
from ..result.fit import Fit
from ..text.aspects import ChosenAspects, choose_aspects
from ..text.corpus import encode
from ..text.tokens import Tokens
from ..text.vocabulary import Vocabulary, build_vocabulary, seed_notes
from .clauses import SplitReviews, require_reviews

TOPIC_COUNTS = (2, 3, 4, 6, 8, 10, 12, 16, 20, 28, 40)
"""What `topics="auto"` tries, on top of any seeded topics."""


@dataclass(frozen=True)
class TopicSetup:
    aspects: ChosenAspects
    vocabulary: Vocabulary
    has_words: Array
    """(reviews,) bool: whether the review uses any term of the vocabulary."""
    training_rows: Array
    topic_counts: list[int]
    """The numbers of topics to choose from."""
    notes: list[str]


def inherited_settings(settings: FitSettings, previous: Fit | None) -> FitSettings:
    """A re-fit that names no aspects inherits the user's earlier ones.

    They are copied into its settings, so that the next re-fit inherits them too.
    """
    if previous and not previous.record.pack and not settings.aspects and model_class(settings.model).seeded:
        return settings.model_copy(update={"aspects": previous.record.settings.aspects})
    return settings


def set_up_topics(reviews: SplitReviews, settings: FitSettings, previous: Fit | None) -> TopicSetup:
    tokens = reviews.texts.tokens
    training = tokens.take(~reviews.held_out)
    aspects = _choose_aspects(training, settings, previous)
    vocabulary = build_vocabulary(training, aspects.seeds, settings.preset)
    del training
    has_words = np.diff(encode(tokens, vocabulary, model_class(settings.model).unit).review_start) > 0
    require_reviews(int(has_words.sum()))
    rows = np.flatnonzero(has_words & ~reviews.held_out)
    notes = aspects.notes + ([] if aspects.pack else seed_notes(vocabulary, aspects.seeds))
    return TopicSetup(
        aspects, vocabulary, has_words, rows, _topic_counts(settings, len(aspects.seeds), len(rows)), notes
    )


def _choose_aspects(tokens: Tokens, settings: FitSettings, previous: Fit | None) -> ChosenAspects:
    if not model_class(settings.model).seeded:
        if settings.aspects not in (None, "none"):
            raise InputError(f"The model {settings.model} takes no aspects. Leave them out, or choose another model.")
        return ChosenAspects({}, None, [])
    # A re-fit keeps the pack that was picked for it, so that its topics keep their ids.
    chosen = choose_aspects(settings.aspects or (previous.record.pack if previous else None), tokens)
    if settings.aspects or not isinstance(settings.topics, int) or settings.topics >= len(chosen.seeds):
        return chosen
    return _most_discussed(chosen, tokens, settings.topics)


def _most_discussed(pack: ChosenAspects, tokens: Tokens, topics: int) -> ChosenAspects:
    """Cut an automatically chosen pack down to fit the number of topics that the user asked for."""
    vocabulary = build_vocabulary(tokens, pack.seeds)
    seeded = vocabulary.seed_topic[encode(tokens, vocabulary, "clause").words]
    uses = np.bincount(seeded + 1, minlength=len(pack.seeds) + 1)[1:]
    kept = np.argsort(-uses, kind="stable")[: topics - topics // 4]
    seeds = {name: words for k, (name, words) in enumerate(pack.seeds.items()) if k in kept}
    note = f"With {topics} topics there is room only for its most discussed aspects: {', '.join(seeds)}."
    return ChosenAspects(seeds, pack.pack, [*pack.notes, note])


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
