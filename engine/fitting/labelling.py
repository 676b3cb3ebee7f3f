"""The stage after the sampler: the fit's labellers are put together, and read every review."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..models.registry import model_class
from ..predictors.learning import learn_labels
from ..result.scorer import Scorer
from ..sampling.plan import Posterior
from ..text.labelling import SplitTexts
from .meaning import learn_topics
from .preparation import PreparedReviews


def build_scorer(prepared: PreparedReviews, posterior: Posterior) -> Scorer:
    """Its topics have no ids yet, and it has not learnt from labels."""
    setup, read = prepared.setup, prepared.read
    scorer = Scorer(prepared.settings.model, (), setup.vocabulary, posterior.parameters, prepared.valence)
    if read is None or setup.chosen.classifier is None:
        return scorer
    sampled_terms = np.bincount(posterior.model.given.corpus.words, minlength=len(setup.vocabulary)) > 0
    meaning = learn_topics(read, setup.chosen.classifier, scorer.topic_model, np.array(setup.languages), sampled_terms)
    return replace(scorer, meaning=meaning, source=read.source)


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


def annotate_reviews(texts: SplitTexts, scorer: Scorer, threads: int, report: Callable[[float], None]) -> Annotations:
    """Every review is read as `score` would read it, so that old and new reviews can be compared."""
    batches = np.split(np.arange(len(texts)), range(scorer.batch_reviews, len(texts), scorer.batch_reviews))

    def parts() -> Iterator[Annotations]:
        with ThreadPoolExecutor(threads, "annotate") as pool:
            for done, part in enumerate(pool.map(lambda rows: scorer.annotate_texts(texts.take(rows)), batches), 1):
                yield part
                report(done / len(batches))

    return Annotations.concat(parts(), len(texts))
