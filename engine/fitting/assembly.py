"""Turns finished chains into a `Fit`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Array
from ..core.holdout import holdout_fit
from ..core.record import Holdout, Record, Term, Topic, TopicChanges
from ..editing.merging import label_effects
from ..models.aspects import KINDS
from ..predictors.learning import learn_labels
from ..predictors.subrating_model import fit_subratings
from ..reading.table import SYNTHETIC
from ..result.fit import Fit
from ..result.scorer import BATCH_REVIEWS, Scorer
from ..sampling.alignment import SAME_TOPIC, stability
from ..sampling.plan import Plan, Posterior
from ..text.corpus import Corpus
from ..text.naming import describe_topics
from ..text.tokens import Tokens, tokenise
from ..text.vocabulary import missing_seeds
from .material import Material
from .topic_identity import identify_topics
from .verdict import judge

NAMING_REVIEWS = 20_000


def assemble(
    material: Material,
    plan: Plan,
    previous: Fit | None,
    threads: int,
    report: Callable[[float], None],
) -> Fit:
    posterior = plan.posterior
    assert posterior is not None
    topics, changes, last_number = _topics(material, plan, posterior, previous)
    scorer = material.scorer(posterior.parameters, tuple(topic.id for topic in topics))
    if material.labels is not None and material.settings.model == "aspects":
        scorer = _taught(scorer, material.labels, material.table.filter(~pl.col("held_out"))["text"])
    annotations = _annotate(material, scorer, threads, report)
    scorer = replace(
        scorer, subratings=fit_subratings(material.table, material.tokens, annotations, topics, material.scale)
    )
    holdout, settings, problem = _holdout(material, scorer, annotations), material.settings, posterior.model.problem
    terms, drawn = _terms(material, posterior, scorer, topics, annotations)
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
        terms=terms,
        holdout=holdout,
        verdict=judge(posterior.convergence, holdout, terms if material.levels else None, settings.sweeps is not None),
        notes=material.notes + _label_notes(material, scorer),
        topic_curve=plan.curve,
        topic_changes=changes,
    )
    annotations = scorer.with_subratings(material.table, material.tokens, annotations)
    fit = Fit(record, material.table, annotations, posterior.draws, scorer)
    if drawn or not terms:
        return fit
    places = [scorer.topic_ids.index(term.topic) for term in terms]
    return replace(fit, draws=fit.draws | {"stars": label_effects(fit, annotations, terms, places)})


def _terms(
    material: Material, posterior: Posterior, scorer: Scorer, topics: list[Topic], annotations: Annotations
) -> tuple[list[Term], bool]:
    """The regressors, and whether the chains' draws of them stand.

    They do not if the model has no regression, or if labels have since corrected its aspects. The effects then come
    from the annotations.
    """
    found, support = posterior.convergence, posterior.draws.get("support")
    terms = [
        Term(topic=topics[topic].id, kind=kind, rhat=found.rhat[k], ess=found.ess[k])
        for k, (topic, kind) in enumerate(posterior.model.terms())
    ]
    drawn = bool(terms) and scorer.learner is None
    if not terms and material.levels is not None:
        terms = [Term(topic=topic.id, kind=kind) for topic in topics if not topic.restates_verdict for kind in KINDS]
    learnt_from = ~material.held_out & ~np.isnan(material.ratings)
    for k, term in enumerate(terms):
        if not drawn:
            chances = getattr(annotations, term.kind)[learnt_from, scorer.topic_ids.index(term.topic)]
            term.reviews = round(chances.sum(dtype=float))
        elif support is not None:
            term.reviews = round(support[:, :, k].mean())
    return terms, drawn


def _label_notes(material: Material, scorer: Scorer) -> list[str]:
    if material.labels is None:
        return []
    source = f"from labelled sentences or reviews ({material.labels.height:,})"
    if scorer.learner is not None:
        return [f"The fit learnt {', '.join(scorer.topic_ids[k] for k in scorer.learner.topics)} {source}."]
    if material.settings.model == "factorial-lda" and material.labelled is not None:
        return [f"The prior means of the words' weights come {source}."]
    return ["The labels were not used: only aspects and factorial-lda learn, from labels that name their topics."]


def _topics(
    material: Material, plan: Plan, posterior: Posterior, previous: Fit | None
) -> tuple[list[Topic], TopicChanges | None, int]:
    scorer, seeds = material.scorer(posterior.parameters), material.aspects.seeds
    tokens = material.tokens.sample(NAMING_REVIEWS)
    corpus, inference = scorer.infer(tokens)
    table = scorer.word_probabilities
    # A topic that got no clause has no words but its seeds.
    used = posterior.draws["topic_share"].any(axis=(0, 1))
    shown = table * (used | (material.vocabulary.seed_topic[:, None] == np.arange(table.shape[1])))
    words = describe_topics(tokens, material.vocabulary, corpus, inference.mention.argmax(axis=1), shown)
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

    def annotate(rows: Array) -> Annotations:
        return scorer.annotate_tokens(material.tokens.take(rows), material.scores(rows))

    def parts() -> Iterator[Annotations]:
        with ThreadPoolExecutor(threads, "annotate") as pool:
            for done, part in enumerate(pool.map(annotate, batches), 1):
                yield part
                report(done / len(batches))

    return Annotations.concat(parts(), count)


def _holdout(material: Material, scorer: Scorer, annotations: Annotations) -> Holdout | None:
    rows = np.flatnonzero(material.held_out)
    corpus, inference = scorer.infer(material.tokens.take(rows))
    per_word = inference.log_likelihood.sum() / len(corpus.words) if len(corpus.words) else None
    mean = np.nan if material.levels is None else np.nanmean(material.ratings[~material.held_out])
    return holdout_fit(material.ratings[rows], annotations.predicted[rows], float(mean), per_word)
