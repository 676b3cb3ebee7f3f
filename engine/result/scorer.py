"""A fitted model, ready for any text. It holds no review."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA, Annotations
from ..core.arrays import Array, Arrays
from ..core.settings import ModelName
from ..kernels.labels import likely_mentions, review_chances
from ..meaning.labeller import Meaning, MeaningLabeller
from ..meaning.reader import RememberingEncoder
from ..meaning.search.questions import index_clauses
from ..meaning.search.watch import grave_kinds
from ..meaning.themes import ThemeModel
from ..models.labeller import TopicLabeller
from ..models.registry import model_class
from ..predictors.learning import Learner
from ..predictors.subrating_model import SubratingModel
from ..predictors.valence import Valence
from ..reading.limits import MAX_CHARACTERS
from ..text.labelling import Labeller, Labels, Opinions, SplitTexts, run_labellers
from ..text.tokens import Tokens
from ..text.vocabulary import Vocabulary

BATCH_REVIEWS = 5_000
"""Reviews are annotated so many at a time, since each clause needs a row of topic probabilities."""
MEANING_BATCH_REVIEWS = 1_000
"""With an encoder, each clause needs several vectors too."""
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
    meaning: Meaning | None = None
    themes: ThemeModel | None = None
    theme_ids: tuple[str, ...] = ()
    source: RememberingEncoder | None = None
    """While fitting, the encoder with the vectors that it has already made."""

    @property
    def word_probabilities(self) -> Array:
        """(terms, topics)."""
        return self.parameters["word_probabilities"]

    @cached_property
    def topic_model(self) -> TopicLabeller:
        return TopicLabeller(model_class(self.model), self.vocabulary, self.parameters)

    def labellers(self, source: RememberingEncoder | None = None) -> list[Labeller]:
        """In the order in which they read a text. Raises `EncoderUnavailableError` if the encoder cannot be opened."""
        source = source or self.source
        by_meaning = MeaningLabeller(self.meaning, source or self.meaning.reader.open()) if self.meaning else None
        return [one for one in (self.valence, self.topic_model, by_meaning, self.learner) if one is not None]

    @property
    def revises_topics(self) -> bool:
        """Whether a later labeller changes the topics that the sampler gave to clauses."""
        return self.meaning is not None or self.learner is not None

    @property
    def batch_reviews(self) -> int:
        return MEANING_BATCH_REVIEWS if self.meaning else BATCH_REVIEWS

    def for_new_reviews(self) -> "Scorer":
        """Without the per-fold sentiment weights and the remembered vectors, which serve only the fitted reviews."""
        return replace(self, valence=self.valence.without_folds(), source=None)

    def split(self, texts: pl.Series) -> SplitTexts:
        """Split the texts into the kind of clauses that this model was fitted on."""
        return SplitTexts.of(texts, by_opinion=self.meaning is not None)

    def read(self, texts: pl.Series) -> tuple[Tokens, Labels]:
        split = self.split(texts)
        return split.tokens, run_labellers(self.labellers(), split)

    def annotate_texts(self, texts: SplitTexts) -> Annotations:
        """Every annotation except the sub-ratings."""
        return self.annotate_with_opinions(texts)[0]

    def annotate_with_opinions(
        self, texts: SplitTexts, source: RememberingEncoder | None = None
    ) -> tuple[Annotations, Opinions | None]:
        """The same, and the clauses among which themes can be found."""
        labels = run_labellers(self.labellers(source), texts)
        found = _annotations(texts.tokens, labels)
        if self.themes and labels.opinions:
            found = replace(found, themed=self.themes.label(labels.opinions))
        if self.meaning and self.meaning.words and labels.vectors:
            found = replace(found, index=index_clauses(texts.tokens, labels.vectors, labels.polarity))
        return found, labels.opinions

    def annotate(self, reviews: pl.Series | pl.DataFrame) -> Annotations:
        """The annotations of texts or of a review table. Only sub-ratings use the table's other columns."""
        table = reviews if isinstance(reviews, pl.DataFrame) else _text_table(reviews)
        parts = []
        for start in range(0, table.height or 1, self.batch_reviews):
            batch = table.slice(start, self.batch_reviews)
            parts.append(self.annotate_batch(batch, self.split(batch["text"])))
        return parts[0] if len(parts) == 1 else Annotations.concat(parts)

    def annotate_batch(self, table: pl.DataFrame, texts: SplitTexts) -> Annotations:
        """The annotations of a review table whose texts have been split."""
        return self.with_subratings(table, texts.tokens, self.annotate_texts(texts))

    def with_subratings(self, table: pl.DataFrame, tokens: Tokens, annotations: Annotations) -> Annotations:
        if self.subratings is None:
            return annotations
        return replace(annotations, subratings=self.subratings.predict(table, tokens, annotations))

    def score(self, table: pl.DataFrame) -> list[dict[str, Any]]:
        """One JSON object per row of a review table, in order."""
        return [row for batch in table.iter_slices(self.batch_reviews) for row in self._score_batch(batch)]

    def _score_batch(self, table: pl.DataFrame) -> list[dict[str, Any]]:
        # The labellers and the watch list share an encoder, so that no clause is encoded twice.
        source, texts = self.meaning.reader.open() if self.meaning else None, self.split(table["text"])
        found = self.with_subratings(table, texts.tokens, self.annotate_with_opinions(texts, source)[0])
        grave = grave_kinds(table["text"], source, texts.tokens) if source else [None] * table.height
        per_topic = np.stack([found.mention, found.sentiment, found.complaint, found.praise], axis=2)
        figures, predicted = (np.round(one.astype(np.float64), DIGITS).tolist() for one in (per_topic, found.predicted))
        said, start = [self.theme_ids[k] for k in found.themed["theme"]], found.themed_start.tolist()
        themes = [list(dict.fromkeys(said[first:stop])) for first, stop in pairwise(start)]
        rows = [
            {
                "id": review,
                "predicted_rating": None if np.isnan(rating) else rating,
                "aspects": {
                    topic: {
                        "mention": mention,
                        "sentiment": sentiment if mention >= 0.01 else None,
                        "complaint": complaint,
                        "praise": praise,
                    }
                    for topic, (mention, sentiment, complaint, praise) in zip(self.topic_ids, topics, strict=True)
                },
                "themes": own_themes,
                "watch": own_grave,
                **(self.subratings.fields(subratings) if self.subratings else {"subratings": None}),
            }
            for review, rating, topics, own_themes, own_grave, subratings in zip(
                table["id"], predicted, figures, themes, grave, found.subratings, strict=True
            )
        ]
        for row in table["text"].is_null().arg_true():
            rows[row] = dict.fromkeys(rows[row]) | {"id": rows[row]["id"], "error": UNREAD}
        return rows


def _annotations(tokens: Tokens, labels: Labels) -> Annotations:
    """Clauses' labels as rows, and summed up for each review."""
    units, polarity = labels.topics.units, labels.polarity
    chances = np.ascontiguousarray(labels.topics.mention, np.float32)
    clause, topic, probability = likely_mentions(units.unit_clauses, chances)
    review = tokens.clause_review
    columns = (
        review[clause],
        *tokens.clause_span[clause].T,
        topic,
        probability,
        polarity.sentiment[clause],
        polarity.sign[clause],
        *tokens.sentence_spans(clause).T,
    )
    mention, praise, complaint, sentiment = review_chances(
        units.review_start, units.unit_clauses, chances, polarity.sentiment, polarity.praise, polarity.complaint
    )
    return Annotations(
        mentions=pl.DataFrame(dict(zip(MENTION_SCHEMA, columns, strict=True)), schema=MENTION_SCHEMA),
        share=labels.topics.share,
        mention=mention,
        praise=praise,
        complaint=complaint,
        sentiment=sentiment,
        predicted=labels.predicted,
        subratings=np.empty((len(tokens), 0), np.float32),
    )


def _text_table(texts: pl.Series) -> pl.DataFrame:
    return (
        texts.rename("text")
        .to_frame()
        .with_columns(rating=pl.lit(None, pl.Float64), item=pl.lit(None, pl.String), author=pl.lit(None, pl.String))
    )
