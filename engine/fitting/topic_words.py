"""Each topic's top words, and a name made from its reviews."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..core.annotations import LIKELY
from ..meaning.rowwise import unit
from ..result.scorer import Scorer
from ..sampling.plan import Posterior
from ..text.corpus import encode
from ..text.labelling import Labels, SplitTexts, run_labellers
from ..text.lexicon import word_valences
from ..text.naming import TopicWords, describe_clauses, describe_topics
from ..text.opinions import LEAST_VALENCE
from ..text.theme_names import quoted_clauses, quoted_names
from .preparation import PreparedReviews
from .themes import name_words

NAMING_REVIEWS, NAMING_CLAUSES = 20_000, 40_000
NAMING_QUOTES, NAME_WORDS = 10, 5
ONE_SIDED = 0.8
"""A complaint or praise can name a topic only if this share of the topic's clauses are on its side."""


def sampled_words(prepared: PreparedReviews, posterior: Posterior, scorer: Scorer) -> list[TopicWords]:
    tokens, table = prepared.reviews.texts.tokens.sample(NAMING_REVIEWS), scorer.word_probabilities
    corpus, inference = scorer.topic_model.infer(tokens)
    # A topic that got no clause has no words but its seeds.
    used = posterior.draws["topic_share"].any(axis=(0, 1))
    shown = table * (used | (scorer.vocabulary.seed_topic[:, None] == np.arange(table.shape[1])))
    return describe_topics(tokens, scorer.vocabulary, corpus, inference.mention.argmax(axis=1), shown)


def words_by_meaning(prepared: PreparedReviews, scorer: Scorer) -> list[TopicWords]:
    """The words of the clauses that each topic ends up with, in the sampler's language."""
    rows = prepared.setup.training_rows
    clauses = np.diff(prepared.reviews.texts.tokens.review_clause_start)[rows].sum()
    texts = prepared.reviews.texts.take(rows[:: clauses // NAMING_CLAUSES + 1])
    corpus = encode(texts.tokens, scorer.vocabulary, "clause")
    labels = run_labellers(scorer.labellers(), texts)
    mention = labels.topics.mention[corpus.unit_clauses[:, 0]]
    # The clauses with no topic stand as one more, against which the others' words must stand out.
    unit_topic = np.column_stack([mention, np.full(corpus.units, LIKELY)]).argmax(axis=1)
    found = describe_clauses(texts.tokens, scorer.vocabulary, corpus, unit_topic, mention.shape[1] + 1)[:-1]
    quotes = _quoted_names(texts, labels, scorer, len(prepared.setup.chosen.aspects))
    return [replace(words, name=_best_name(words, quotes.get(k, []))) for k, words in enumerate(found)]


def _best_name(words: TopicWords, quotes: list[str]) -> str:
    """The first short, plain quote that holds a distinctive word. Failing that, the words that name a subject."""
    for quote in quotes[:NAMING_QUOTES]:
        own = quote.lower().split()
        if len(own) <= NAME_WORDS and "".join(own).isalpha() and not set(own).isdisjoint(words.distinctive[:3]):
            return " ".join(own)
    valences = word_valences()
    parts = words.name.split(", ")
    subjects = [part for part in parts if all(abs(valences.get(word, 0)) < LEAST_VALENCE for word in part.split())]
    return ", ".join(subjects or parts)


def _quoted_names(texts: SplitTexts, labels: Labels, scorer: Scorer, first_free: int) -> dict[int, list[str]]:
    """By free topic, the clauses that could name it, the most typical first."""
    assert labels.vectors is not None
    clause, topic = np.nonzero(labels.topics.mention[:, first_free:] >= LIKELY)
    vectors = labels.vectors.vectors[labels.vectors.row[clause]]
    middles = np.zeros((labels.topics.mention.shape[1], vectors.shape[1]), np.float32)
    np.add.at(middles, topic, vectors)
    start, stop = texts.tokens.clause_span[clause].T
    review = texts.tokens.clause_review[clause]
    clauses = pl.DataFrame({"review": review, "start": start, "stop": stop, "group": topic + first_free})
    clauses = clauses.with_columns(
        text=quoted_clauses(clauses, texts.texts), likeness=(vectors * unit(middles)[topic]).sum(axis=1), sentiment=0.0
    )
    side = pl.lit(pl.Series(labels.polarity.sign[clause]))
    is_fair = (pl.col("side") == 0) | (pl.len().over("group", "side") >= ONE_SIDED * pl.len().over("group"))
    return quoted_names(clauses.with_columns(side=side).filter(is_fair), name_words(clauses["text"], scorer))
