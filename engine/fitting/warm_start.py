"""Where a re-fit's chains begin: at the earlier fit's topics, moved to suit any change of the aspects."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Arrays
from ..core.record import Topic
from ..core.settings import MAX_TOPICS
from ..editing.next_aspects import changing_subject
from ..models.base import Model
from ..models.registry import model_class
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..text.vocabulary import UNSEEDED, Vocabulary
from .preparation import PreparedReviews

MOST_NEW_ASPECTS = 2
"""With more aspects that no earlier topic stands for, the earlier free topics are a poor start."""


@dataclass(frozen=True)
class WarmStart:
    parameters: Arrays
    origins: list[str | None]
    """For each topic, the id of the earlier topic whose place it takes."""


def warm_start(previous: Fit, prepared: PreparedReviews) -> WarmStart | None:
    """None if the two fits differ so much that the chains must start afresh."""
    before, now, topics = previous.record.settings, prepared.settings, previous.record.topics
    if (before.model, before.preset, before.stickiness) != (now.model, now.preset, now.stickiness):
        return None
    model, vocabulary = model_class(now.model), prepared.setup.vocabulary
    seeds = {name: aspect.seeds for name, aspect in prepared.setup.chosen.aspects.items()}
    turned = changing_subject(previous.record, previous.scorer, seeds)
    left_behind = [topic.id for topic in turned if not topic.is_aspect]
    more = now.topics - len(topics) if isinstance(now.topics, int) else len(left_behind)
    if not 0 <= more <= len(left_behind):
        return None
    same_seeds = [(topic.id, topic.seeds) for topic in topics if topic.is_aspect] == list(seeds.items())
    if same_seeds and (previous.scorer.meaning is None) == (prepared.read is None):
        parameters = model.for_terms(previous.scorer.parameters, _earlier_rows(previous.scorer, vocabulary))
        return WarmStart(parameters, [topic.id for topic in topics])
    origins = _origins(topics, list(seeds), fixed_count=isinstance(now.topics, int))
    if origins is None or len(origins) + more > MAX_TOPICS or not model.starts_from_word_probabilities:
        return None
    # A topic that changes its subject starts from its seeds alone, and a new free topic from its earlier words.
    restarted = {topic.id for topic in turned}
    sources = [*(None if origin in restarted else origin for origin in origins), *left_behind[:more]]
    return WarmStart({"word_probabilities": _rearranged(previous, vocabulary, sources)}, [*origins, *[None] * more])


def carried_words(scorer: Scorer, vocabulary: Vocabulary) -> Array:
    """An earlier fit's (terms, topics) word probabilities on a new vocabulary. A new word is unlikely everywhere."""
    own = {"word_probabilities": scorer.word_probabilities}
    return Model.for_terms(own, _earlier_rows(scorer, vocabulary))["word_probabilities"]


def _earlier_rows(scorer: Scorer, vocabulary: Vocabulary) -> Array:
    return np.array([scorer.vocabulary.index.get(term, -1) for term in vocabulary.terms])


def _origins(earlier: list[Topic], aspects: list[str], *, fixed_count: bool) -> list[str | None] | None:
    """The aspects come first, and the other earlier topics follow as free ones. None if too much has changed."""
    ids = {topic.id for topic in earlier}
    origins = [aspect if aspect in ids else None for aspect in aspects]
    others, new = [topic for topic in earlier if topic.id not in aspects], origins.count(None)
    if new > MOST_NEW_ASPECTS:
        return None
    if fixed_count:
        # A new aspect takes the place of one that was dropped, or else of the least stable free topic.
        displaced = sorted(others, key=lambda topic: (not topic.is_aspect, topic.stability or 0))[:new]
        others = [topic for topic in others if topic not in displaced]
    elif any(topic.is_aspect for topic in others):
        return None
    return [*origins, *(topic.id for topic in others)]


def _rearranged(previous: Fit, vocabulary: Vocabulary, sources: list[str | None]) -> Array:
    """(terms, topics) word probabilities: those of these earlier topics, with each seed in its own aspect alone."""
    old = carried_words(previous.scorer, vocabulary)
    columns = {topic.id: column for topic, column in zip(previous.record.topics, old.T, strict=True)}
    table = np.column_stack([columns[source] if source else old.min(axis=1) for source in sources])
    rows = np.flatnonzero(vocabulary.seed_topic != UNSEEDED)
    table[rows] = old.min()
    table[rows, vocabulary.seed_topic[rows]] = old[rows].max(axis=1)
    probabilities: Array = table / table.sum(axis=0)
    return probabilities
