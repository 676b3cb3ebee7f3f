"""Turns finished chains into a `Fit`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import polars as pl

from .analyses.learning import learn_labels
from .analyses.merging import label_effects
from .analyses.naming import describe_topics
from .analyses.subrating_model import fit_subratings
from .annotations import Annotations
from .arrays import Array
from .holdout import holdout_fit
from .material import Material
from .reading.table import SYNTHETIC
from .record import Holdout, Record, Term, Topic, TopicChanges
from .result import Fit
from .sampling.alignment import SAME_TOPIC, stability
from .sampling.plan import Plan, Posterior
from .scorer import BATCH_REVIEWS, Scorer
from .text.corpus import Corpus
from .text.tokens import Tokens, tokenise
from .text.vocabulary import missing_seeds
from .topic_identity import identify_topics
from .verdict import judge

NAMING_REVIEWS = 20_000


def assemble(
    material: Material,
    plan: Plan,
    previous: Fit | None,
    labels: pl.DataFrame | None,
    threads: int,
    report: Callable[[float], None],
) -> Fit:
    posterior = plan.posterior
    assert posterior is not None
    topics, changes, last_number = _topics(material, plan, posterior, previous)
    scorer = material.scorer(posterior.parameters, tuple(topic.id for topic in topics))
    if labels is not None and labels.height and material.settings.model == "aspects":
        scorer = _taught(scorer, labels, material.table.filter(~pl.col("held_out"))["text"])
    annotations = _annotate(material, scorer, threads, report)
    scorer = replace(
        scorer, subratings=fit_subratings(material.table, material.tokens, annotations, topics, material.scale)
    )
    holdout, settings, problem = _holdout(material, scorer, annotations), material.settings, posterior.model.problem
    support = posterior.draws["support"].mean(axis=(0, 1)).round() if "support" in posterior.draws else None
    record = Record(
        version=version("whystars"),
        settings=settings,
        scale=material.scale,
        synthetic=SYNTHETIC in material.table.columns and (material.table[SYNTHETIC] == "true").any(),
        pack=material.aspects.pack,
        reviews=problem.reviews,
        tokens=len(problem.corpus.words),
        wordless_reviews=int((~material.has_words).sum()),
        chains=settings.chains,
        sweeps=posterior.sweeps,
        sampling_seconds=posterior.seconds,
        details=posterior.model.details(posterior.parameters, posterior.draws, topics),
        topics=topics,
        last_topic_number=last_number,
        terms=[
            Term(
                topic=topics[topic].id,
                kind=kind,
                reviews=None if support is None else support[k],
                rhat=posterior.convergence.rhat[k],
                ess=posterior.convergence.ess[k],
            )
            for k, (topic, kind) in enumerate(posterior.model.terms())
        ],
        holdout=holdout,
        verdict=judge(posterior.convergence, holdout, bool(posterior.model.terms()), settings.sweeps is not None),
        notes=material.notes,
        topic_curve=plan.curve,
        topic_changes=changes,
    )
    annotations = scorer.with_subratings(material.table, material.tokens, annotations)
    fit = Fit(record, material.table, annotations, posterior.draws, scorer)
    return fit if labels is None or not labels.height else _after_labels(fit, labels.height)


def _after_labels(fit: Fit, labelled: int) -> Fit:
    """Say what became of the labels. The drivers are estimated again from the aspects as the labels corrected them."""
    record, notes = fit.record.model_copy(deep=True), fit.annotations
    if fit.scorer.learner is None:
        record.notes.append("The labels were not used: only the aspects model learns, from labels that name its topics.")
        return replace(fit, record=record)
    taught = ", ".join(record.topics[k].id for k in fit.scorer.learner.topics)
    record.notes.append(f"The fit learnt {taught} from labelled sentences or reviews ({labelled:,}).")
    if not record.terms:
        return replace(fit, record=record)
    places = [fit.scorer.topic_ids.index(term.topic) for term in record.terms]
    rated = fit.reviews.select(~pl.col("held_out") & pl.col("rating").is_not_null()).to_series().to_numpy()
    for term, k in zip(record.terms, places, strict=True):
        term.reviews = round(float(getattr(notes, term.kind)[rated, k].sum()))
    return replace(fit, record=record, draws=fit.draws | {"stars": label_effects(fit, notes, record.terms, places)})


def _topics(
    material: Material, plan: Plan, posterior: Posterior, previous: Fit | None
) -> tuple[list[Topic], TopicChanges | None, int]:
    scorer, seeds = material.scorer(posterior.parameters), material.aspects.seeds
    tokens = material.tokens.sample(NAMING_REVIEWS)
    corpus, inference = scorer.infer(tokens)
    table = scorer.word_probabilities
    words = describe_topics(tokens, material.vocabulary, corpus, inference.mention.argmax(axis=1), table)
    topics, changes, last_number = identify_topics(seeds, words, table, material.vocabulary, previous)
    missing, measured = missing_seeds(material.vocabulary, seeds), stability(table, plan.other_starts)
    for index, topic in enumerate(topics):
        topic.missing_seeds = missing.get(topic.id, [])
        topic.restates_verdict = index in posterior.model.problem.no_drivers
        topic.stability = measured[index] if measured else topic.stability
        topic.tentative = not topic.seeds and topic.stability is not None and topic.stability < SAME_TOPIC
    return topics, changes, last_number


def _taught(scorer: Scorer, labels: pl.DataFrame, unlabelled: pl.Series) -> Scorer:
    def read(texts: pl.Series) -> tuple[Tokens, Corpus, Array]:
        tokens = tokenise(texts)
        corpus, inference = scorer.infer(tokens)
        return tokens, corpus, inference.mention

    return replace(scorer, learner=learn_labels(labels, list(scorer.topic_ids), read, unlabelled))


def _annotate(material: Material, scorer: Scorer, threads: int, report: Callable[[float], None]) -> Annotations:
    """Every review is read as `score` would read it, so that old and new reviews can be compared."""
    count = material.table.height
    batches = np.split(np.arange(count), range(BATCH_REVIEWS, count, BATCH_REVIEWS))
    parts: list[Annotations] = []
    with ThreadPoolExecutor(threads, "annotate") as pool:
        for part in pool.map(
            lambda rows: scorer.annotate_tokens(material.tokens.take(rows), material.scores(rows)), batches
        ):
            parts.append(part)
            report(len(parts) / len(batches))
    return Annotations.concat(parts)


def _holdout(material: Material, scorer: Scorer, annotations: Annotations) -> Holdout | None:
    rows = np.flatnonzero(material.held_out)
    corpus, inference = scorer.infer(material.tokens.take(rows))
    per_word = inference.log_likelihood.sum() / len(corpus.words) if len(corpus.words) else None
    mean = np.nan if material.levels is None else np.nanmean(material.ratings[~material.held_out])
    return holdout_fit(material.ratings[rows], annotations.predicted[rows], float(mean), per_word)
