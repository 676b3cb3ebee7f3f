"""Each topic: how much is said about it, in which words, and its most typical sentences."""

import re
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ..arrays import Array
from ..record import Topic
from .report import Report
from .sentences import LIKELY, Sentence, quote, typicality

if TYPE_CHECKING:
    from ..result import Fit

TYPICAL = 3
POOL, CANDIDATES = 2000, 60


class TopicRow(Topic):
    share: float | None = Field(description="Its part of an average review's words.")
    mention: float | None = Field(description="The share of reviews that discuss it.")
    praise: float | None
    complaint: float | None
    sentiment: float | None = Field(description="The mean, from -1 to 1, over reviews that discuss it.")


class TopicReport(Report):
    reviews: int
    topics: list[TopicRow]
    sentences: list[Sentence]

    def typical(self, topic: str) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.topic == topic]


def topics(fit: "Fit") -> TopicReport:
    """Every topic, hidden ones too, with its share, words, stability and most typical sentences."""
    notes, reviews = fit.annotations, fit.reviews.height
    totals = {name: getattr(notes, name).sum(0, np.float64) for name in ("share", "mention", "praise", "complaint")}
    feeling = (notes.sentiment * notes.mention).sum(0, np.float64)
    rows = [
        TopicRow(
            **dict(topic),
            **{name: total[k] / reviews if reviews else None for name, total in totals.items()},
            sentiment=feeling[k] / totals["mention"][k] if totals["mention"][k] else None,
        )
        for k, topic in enumerate(fit.record.topics)
    ]
    return TopicReport(reviews=reviews, topics=rows, sentences=_typical_sentences(fit))


def _typical_sentences(fit: "Fit") -> list[Sentence]:
    mentions = fit.annotations.mentions
    places = mentions["topic"].to_numpy()
    likely = np.flatnonzero(mentions["probability"].to_numpy() >= LIKELY)
    order = np.argsort(places[likely], kind="stable")
    edges = np.cumsum(np.bincount(places[likely], minlength=len(fit.record.topics)))[:-1]
    by_topic = zip(np.split(likely[order], edges), np.split(typicality(mentions, likely)[order], edges), strict=True)
    chosen = []
    for topic, (rows, scores) in zip(fit.record.topics, by_topic, strict=True):
        best = np.argpartition(-scores, min(POOL, len(rows) - 1))[:POOL] if len(rows) else rows
        # Copies of one clause have equal figures, and must not crowd out the rest.
        _, distinct = np.unique(-scores[best] + 1j * mentions["sentiment"].to_numpy()[rows[best]], return_index=True)
        chosen += _covering(fit, rows[best[distinct[:CANDIDATES]]], topic)
    return quote(fit, np.array(chosen, np.int64))


def _covering(fit: "Fit", rows: Array, topic: Topic) -> list[int]:
    """Clauses that use the topic's top words. A word counts less once it is shown, so they say different things."""
    clauses = fit.annotations.mentions[rows]
    texts = (
        fit.reviews["text"].gather(clauses["review"]).str.slice(clauses["start"], clauses["stop"] - clauses["start"])
    )
    candidates = {frozenset(re.findall(r"\w+", text.lower())): row for text, row in zip(texts, rows, strict=True)}
    weight = {word: 1 / (rank + 3) for rank, word in enumerate(topic.words)}
    chosen: list[int] = []
    while candidates and len(chosen) < TYPICAL:
        best = max(candidates, key=lambda words: sum(value for word, value in weight.items() if word in words))
        chosen.append(candidates.pop(best))
        weight = {word: value / 3 if word in best else value for word, value in weight.items()}
    return chosen
