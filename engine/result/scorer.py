"""A fitted model, ready for any text. It holds no review."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA, Annotations
from ..core.arrays import Array, Arrays
from ..core.settings import ModelName
from ..kernels.labels import likely_mentions, review_chances
from ..models.base import Inference
from ..models.registry import model_class
from ..predictors.learning import Learner
from ..predictors.subrating_model import SubratingModel
from ..predictors.valence import ClauseScores, Valence
from ..reading.limits import MAX_CHARACTERS
from ..text.corpus import Corpus, encode
from ..text.tokens import Tokens, tokenise
from ..text.vocabulary import Vocabulary

BATCH_REVIEWS = 5_000
"""Reviews are annotated so many at a time, since each clause needs a row of topic probabilities."""
DIGITS = 4
UNREAD = f"The row is malformed, or its text is over {MAX_CHARACTERS:,} characters. Correct or shorten it."


@dataclass(frozen=True)
class Scorer:
    model: ModelName
    topic_ids: tuple[str, ...]
    vocabulary: Vocabulary
    parameters: Arrays
    valence: Valence
    learner: Learner | None = None
    subratings: SubratingModel | None = None

    @property
    def word_probabilities(self) -> Array:
        """(terms, topics)."""
        return self.parameters["word_probabilities"]

    @cached_property
    def _tables(self) -> Arrays:
        return model_class(self.model).inference_tables(self.parameters) | {"seed_topic": self.vocabulary.seed_topic}

    def infer(self, tokens: Tokens) -> tuple[Corpus, Inference]:
        model = model_class(self.model)
        corpus = encode(tokens, self.vocabulary, model.unit)
        inference = model.infer(corpus, self.parameters, self._tables)
        if self.learner is not None:
            inference = replace(inference, mention=self.learner.apply(tokens, corpus, inference.mention))
        return corpus, inference

    def annotate_tokens(self, tokens: Tokens, scores: ClauseScores) -> Annotations:
        """All but the sub-ratings, from clause scores that the caller has worked out."""
        corpus, inference = self.infer(tokens)
        chances = np.ascontiguousarray(inference.mention, np.float32)
        clause, topic, probability = likely_mentions(corpus.unit_clauses, chances)
        review = np.repeat(np.arange(len(tokens), dtype=np.uint32), np.diff(tokens.review_clause_start))
        spans = tokens.clause_span[clause]
        columns = review[clause], *spans.T, topic, probability, scores.sentiment[clause], scores.polarity[clause]
        mention, praise, complaint, sentiment = review_chances(
            corpus.review_start, corpus.unit_clauses, chances, scores.sentiment, scores.polarity
        )
        return Annotations(
            mentions=pl.DataFrame(dict(zip(MENTION_SCHEMA, columns, strict=True)), schema=MENTION_SCHEMA),
            share=np.asarray(inference.share, np.float32),
            mention=mention,
            praise=praise,
            complaint=complaint,
            sentiment=sentiment,
            predicted=np.asarray(scores.predicted if inference.predicted is None else inference.predicted, np.float32),
            subratings=np.empty((len(tokens), 0), np.float32),
        )

    def annotate(self, reviews: pl.Series | pl.DataFrame) -> Annotations:
        """Of texts, or of a review table. Only sub-ratings look at more of the table than its text."""
        table = reviews if isinstance(reviews, pl.DataFrame) else _text_table(reviews)
        parts = []
        for start in range(0, table.height or 1, BATCH_REVIEWS):
            batch = table.slice(start, BATCH_REVIEWS)
            tokens = tokenise(batch["text"])
            parts.append(self.with_subratings(batch, tokens, self.annotate_tokens(tokens, self.valence.score(tokens))))
        return parts[0] if len(parts) == 1 else Annotations.concat(parts, table.height)

    def with_subratings(self, table: pl.DataFrame, tokens: Tokens, annotations: Annotations) -> Annotations:
        if self.subratings is None:
            return annotations
        return replace(annotations, subratings=self.subratings.predict(table, tokens, annotations))

    def score(self, table: pl.DataFrame) -> list[dict[str, Any]]:
        """One JSON object per row of a review table, in order."""
        found = self.annotate(table)
        mentions, sentiments, predicted = (
            np.round(values.astype(np.float64), DIGITS).tolist()
            for values in (found.mention, found.sentiment, found.predicted)
        )
        rows = [
            {
                "id": review,
                "predicted_rating": None if np.isnan(rating) else rating,
                "aspects": {
                    topic: {"mention": chance, "sentiment": mood if chance >= 0.01 else None}
                    for topic, chance, mood in zip(self.topic_ids, mention, sentiment, strict=True)
                },
                **(self.subratings.fields(subratings) if self.subratings else {"subratings": None}),
            }
            for review, rating, mention, sentiment, subratings in zip(
                table["id"], predicted, mentions, sentiments, found.subratings, strict=True
            )
        ]
        for row in table["text"].is_null().arg_true():
            rows[row] = dict.fromkeys(rows[row]) | {"id": rows[row]["id"], "error": UNREAD}
        return rows


def _text_table(texts: pl.Series) -> pl.DataFrame:
    return (
        texts.rename("text")
        .to_frame()
        .with_columns(rating=pl.lit(None, pl.Float64), item=pl.lit(None, pl.String), author=pl.lit(None, pl.String))
    )
