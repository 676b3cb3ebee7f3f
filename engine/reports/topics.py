"""Each topic: how much is said about it, in which words, and its most typical sentences."""

import re

import numpy as np
from pydantic import Field

from ..core.checked_rows import CheckedRow, Ranked
from ..core.record import Topic
from ..core.report import Report
from ..kernels.evidence import best_by_topic
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..stats.outcomes import Computed
from ..stats.pooling import totals
from .sentences import Sentence, all_mentions, clauses_at, mention_rows, quote, typicality

TYPICAL = 3
CANDIDATES = 60
WORD = re.compile(r"\w+")


class TopicRow(Topic, CheckedRow):
    share: float | None = Field(description="Its part of an average review's words.")
    mention: float | None = Field(description="The share of reviews that discuss it.")
    praise: float | None
    complaint: float | None
    sentiment: float | None = Field(description="The mean, from -1 to 1, over reviews that discuss it.")

    def ranked(self) -> Ranked:
        return Ranked(self.id)


class TopicReport(Report):
    reviews: int
    topics: list[TopicRow]
    sentences: list[Sentence]

    def typical(self, topic: str) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.topic == topic]


def topics(fit: Fit) -> TopicReport:
    """Every topic that has clauses, hidden ones too, with its share, words, stability and most typical sentences."""
    notes, reviews = fit.annotations, fit.reviews.height
    sums = {name: totals(topic_columns(notes, name)) for name in ("share", "mention", "praise", "complaint")}
    feeling = totals(Computed(np.multiply, [topic_columns(notes, "sentiment"), topic_columns(notes, "mention")]))
    rows = [
        TopicRow(
            **dict(topic),
            **{name: total[k] / reviews if reviews else None for name, total in sums.items()},
            sentiment=feeling[k] / sums["mention"][k] if sums["mention"][k] else None,
        )
        for k, topic in enumerate(fit.record.topics)
        if topic.is_listed
    ]
    return TopicReport(reviews=reviews, topics=rows, sentences=_typical_sentences(fit))


def _typical_sentences(fit: Fit) -> list[Sentence]:
    mentions, count = all_mentions(fit), len(fit.record.topics)
    rows, reviews = mention_rows(fit, range(count))
    indices, sentiment = mentions["topic"].to_numpy(), mentions["sentiment"].to_numpy()
    # Copies of one clause have equal figures, and count once so that they do not crowd out the rest.
    best = best_by_topic(rows, typicality(mentions, rows), indices, sentiment, count, CANDIDATES)
    best = best[best >= 0]
    texts = clauses_at(fit, rows[best], reviews[best])
    candidates: list[dict[frozenset[str], int]] = [{} for _ in range(count)]
    for at, place, text in zip(best.tolist(), indices[rows[best]].tolist(), texts.to_list(), strict=True):
        candidates[place][frozenset(WORD.findall(text.lower()))] = at
    chosen = np.array([at for pair in zip(candidates, fit.record.topics, strict=True) for at in _covering(*pair)], int)
    return quote(fit, rows[chosen], reviews[chosen])


def _covering(candidates: dict[frozenset[str], int], topic: Topic) -> list[int]:
    """Clauses that use the topic's top words. A word counts less once it is shown, so that the clauses differ."""
    weight = {word: 1 / (rank + 3) for rank, word in enumerate(topic.words)}
    used = {at: sorted(words & weight.keys(), key=topic.words.index) for words, at in candidates.items()}
    chosen: list[int] = []
    while used and len(chosen) < TYPICAL:
        chosen.append(max(used, key=lambda at: sum(map(weight.__getitem__, used[at]))))
        for word in used.pop(chosen[-1]):
            weight[word] /= 3
    return chosen
