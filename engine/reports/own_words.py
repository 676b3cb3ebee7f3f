"""Topic words counted in some of a fit's reviews, so that a report on them gives away nothing from the others."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from ..core.record import Topic
from ..core.report import Report
from ..result.fit import Fit
from ..result.theme_naming import with_own_theme_names
from ..text.corpus import encode
from ..text.naming import TopicWords, describe_clauses
from ..text.tokens import tokenise
from .sentences import all_mentions, mention_rows

MOST_CLAUSES = 15_000
"""An even sample of this many clauses ranks the words nearly as all of them would."""


class WordsRow(BaseModel):
    topic: str
    name: str
    words: list[str] = Field(description="The commonest words of these reviews' clauses about the topic.")
    distinctive: list[str] = Field(description="Words and phrases that set it apart from the other topics in them.")


class WordsReport(Report):
    topics: list[WordsRow]


def topic_words(fit: Fit) -> WordsReport:
    """Each topic's top words in these reviews alone, where `topics` gives those of the whole fit."""
    found, _ = _count(fit)
    return WordsReport(
        topics=[
            WordsRow(topic=topic.id, name=topic.name, words=own.words, distinctive=own.telling)
            for topic, own in zip(fit.record.topics, found, strict=True)
        ]
    )


def with_own_words(fit: Fit) -> Fit:
    """The fit with no word, in its topics or in any automatic name, that its reviews do not use."""
    fit = with_own_theme_names(fit)
    found, used = _count(fit)
    topics: list[Topic] = []
    for place, (topic, own) in enumerate(zip(fit.record.topics, found, strict=True), 1):
        name, hidden = topic.name, topic.hidden
        if topic.named_automatically and not used.issuperset(name.replace(",", "").split()):
            taken = {other.name for other in (*fit.record.topics, *topics)}
            name = own.name if own.words and own.name not in taken else f"topic {place}"
            hidden = hidden or not own.words
        words = {"words": own.words, "distinctive": own.distinctive, "suggested_seeds": [], "polarity_words": None}
        topics.append(topic.model_copy(update={"name": name, "hidden": hidden, **words}))
    return replace(fit, record=fit.record.model_copy(update={"topics": topics}))


def _count(fit: Fit) -> tuple[list[TopicWords], set[str]]:
    """Each topic's words, and every word that was seen."""
    rows, review = mention_rows(fit, range(len(fit.record.topics)))
    step = len(rows) // MOST_CLAUSES + 1
    clauses, texts = all_mentions(fit)[rows[::step]], fit.reviews["text"].gather(review[::step])
    tokens = tokenise(texts.str.slice(clauses["start"], clauses["stop"] - clauses["start"]))
    vocabulary = fit.scorer.vocabulary
    corpus = encode(tokens, vocabulary, "clause")
    unit_topic = np.repeat(clauses["topic"].to_numpy().astype(np.int64), np.diff(corpus.review_start))
    return describe_clauses(tokens, vocabulary, corpus, unit_topic, len(fit.record.topics)), set(tokens.types)
