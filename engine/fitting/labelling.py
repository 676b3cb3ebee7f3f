"""The stage after the sampler: the fit's labellers are put together, and read every review."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Array
from ..core.record import Topic
from ..models.registry import model_class
from ..predictors.learning import learn_labels
from ..result.scorer import Scorer
from ..sampling.plan import Posterior
from ..text.labelling import Opinions
from .lineage import Lineage
from .meaning import chance_order, count_within
from .preparation import PreparedReviews
from .themes import FoundThemes, ThemeSample, find_fit_themes
from .topic_meanings import SampledTopics, learn_topics

THEME_CLAUSES = 200_000
"""Themes are found among at most this many."""


def build_scorer(
    prepared: PreparedReviews, posterior: Posterior, lineage: Lineage, origins: Sequence[str | None]
) -> tuple[Scorer, list[int]]:
    """The scorer, with no ids and nothing learnt from labels yet, and the topics that only restate the verdict."""
    setup, read = prepared.setup, prepared.read
    scorer = Scorer(prepared.settings.model, (), setup.vocabulary, posterior.parameters, prepared.valence)
    if read is None or setup.chosen.classifier is None:
        return scorer, list(posterior.restating)
    terms = np.bincount(posterior.model.given.corpus.words, minlength=len(setup.vocabulary)) > 0
    sampler = SampledTopics(scorer.topic_model, np.array(setup.languages), terms, posterior.restating)
    places = {aspect: k for k, aspect in enumerate(setup.chosen.aspects)}
    earlier = {topic.id: topic.part_of or "" for fit in lineage.earlier[:1] for topic in fit.record.topics}
    before = {k: places.get(earlier[origin], k) for k, origin in enumerate(origins) if origin in earlier}
    meaning, restating = learn_topics(read, setup.chosen.classifier, sampler, before)
    return replace(scorer, meaning=meaning, source=read.source), restating


def with_learner(scorer: Scorer, prepared: PreparedReviews) -> Scorer:
    if prepared.labels is None or model_class(scorer.model).learns_from_labels != "corrections":
        return scorer
    unlabelled = prepared.reviews.table.filter(~pl.col("held_out"))["text"]
    return replace(scorer, learner=learn_labels(prepared.labels, scorer.topic_ids, scorer.read, unlabelled))


def label_notes(prepared: PreparedReviews, scorer: Scorer) -> list[str]:
    """What the fit did with people's labels."""
    if prepared.labels is None:
        return []
    source = f"from labelled sentences or reviews ({prepared.labels.height:,})"
    if scorer.learner is not None:
        return [f"The fit learnt {', '.join(scorer.topic_ids[k] for k in scorer.learner.topics)} {source}."]
    if model_class(scorer.model).learns_from_labels == "priors" and prepared.sampling.labelled is not None:
        return [f"The prior means of the words' weights come {source}."]
    return ["The labels were not used: only aspects and factorial-lda learn, from labels that name their topics."]


def annotate_reviews(
    prepared: PreparedReviews,
    scorer: Scorer,
    topics: list[Topic],
    lineage: Lineage,
    threads: int,
    report: Callable[[float], None],
) -> tuple[Annotations, FoundThemes | None]:
    """Every review is read once, as `score` would read it, so that old and new reviews can be compared.

    A sample is read first. Themes are found in it, and the other reviews are read with them.
    """
    texts = prepared.reviews.texts

    def read(rows: Array, reader: Scorer, done: int) -> Iterator[tuple[Annotations, Opinions | None]]:
        batches = [rows[start : start + scorer.batch_reviews] for start in range(0, len(rows), scorer.batch_reviews)]
        with ThreadPoolExecutor(threads, "annotate") as pool:
            for part in pool.map(lambda batch: reader.annotate_with_opinions(texts.take(batch)), batches):
                yield part
                done += len(part[0].share)
                report(done / len(texts))

    if scorer.meaning is None:
        return Annotations.concat(part for part, _ in read(np.arange(len(texts)), scorer, 0)), None
    order = chance_order(texts, np.arange(len(texts)))
    sampled, rest = np.split(order, [count_within(texts, order, THEME_CLAUSES)])
    parts = list(read(sampled, scorer, 0))
    sample = ThemeSample(
        texts.texts.gather(sampled),
        Annotations.concat(part for part, _ in parts),
        Opinions.concat([opinions for _, opinions in parts if opinions], range(0, len(sampled), scorer.batch_reviews)),
        np.isin(sampled, prepared.setup.training_rows),
    )
    del parts
    found = find_fit_themes(sample, scorer, topics, lineage)
    later = (part for part, _ in read(rest, replace(scorer, themes=found.model), len(sampled)))
    every = chain([replace(sample.annotations, themed=found.themed)], later)
    return Annotations.concat(every).take(np.argsort(order)), found
