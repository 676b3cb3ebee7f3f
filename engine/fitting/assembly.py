"""The stages after the sampler that learn from the reviews, in order, and the one `Fit` that they make."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import polars as pl

from ..core.annotations import LIKELY, Annotations
from ..core.record import Holdout, Record, Topic, Verdict
from ..predictors.subrating_model import fit_subratings
from ..reading.table import has_synthetic
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..result.theme_naming import with_own_theme_names
from ..sampling.plan import Posterior
from .aspect_doubts import aspect_doubts
from .effects import effects_of_chains
from .labelling import annotate_reviews, build_scorer, label_notes, with_learner
from .learnt import Learnt
from .lineage import Lineage
from .preparation import PreparedReviews
from .topic_identity import name_topics
from .verdict import UNSETTLED

NOT_YET_JUDGED = Verdict(level="unreliable", reasons=[])
"""A fit is tested as it will be stored, so it is put together before it has a verdict."""


def assemble(
    prepared: PreparedReviews,
    posterior: Posterior,
    lineage: Lineage,
    origins: Sequence[str | None],
    threads: int,
    report: Callable[[float], None],
) -> Learnt:
    settings, reviews, rated = prepared.settings, prepared.reviews, prepared.sampling.levels is not None
    table, tokens = reviews.table, reviews.texts.tokens

    scorer, restating = build_scorer(prepared, posterior, lineage, origins)
    named = name_topics(prepared, replace(posterior, restating=restating), scorer, lineage, origins)
    topics = named.topics
    scorer = with_learner(replace(scorer, topic_ids=tuple(topic.id for topic in topics)), prepared)
    annotations, found = annotate_reviews(prepared, scorer, topics, lineage, threads, report)
    _mark_topics(topics, posterior, scorer, annotations, table["text"])
    effects, stars = effects_of_chains(posterior, topics)
    themes, draws = found.themes if found else [], posterior.draws | {"stars": stars}
    if found:
        scorer = replace(scorer, themes=found.model, theme_ids=tuple(theme.id for theme in themes))
    scorer = replace(
        scorer.for_new_reviews(), subratings=fit_subratings(table, tokens, annotations, topics, reviews.scale)
    )

    record = Record(
        version=version("whystars"),
        settings=settings,
        scale=reviews.scale,
        synthetic=has_synthetic(table),
        pack=prepared.setup.chosen.pack,
        encoder=scorer.meaning.reader.encoder_name if scorer.meaning else None,
        encoder_problem=prepared.encoder_problem,
        reviews=posterior.model.given.reviews,
        tokens=len(posterior.model.given.corpus.words),
        wordless_reviews=int((~prepared.setup.has_words).sum()),
        chains=settings.chains,
        sweeps=posterior.sweeps,
        sampling_seconds=posterior.seconds,
        details=posterior.model.details(posterior.parameters, posterior.draws, topics),
        topics=topics,
        last_topic_number=named.last_number,
        themes=themes,
        last_theme_number=found.last_number if found else 0,
        effects=effects,
        holdout=_word_holdout(prepared, scorer),
        verdict=NOT_YET_JUDGED,
        notes=prepared.notes + label_notes(prepared, scorer),
        topic_curve=posterior.topic_curve,
        topic_changes=named.changes,
    )
    annotations = scorer.with_subratings(table, tokens, annotations)
    vectors = prepared.read.source.used() if prepared.read else None
    fit = Fit(record, table.with_columns(reviews.texts.languages), annotations, draws, scorer, vectors)
    return Learnt(with_own_theme_names(fit), posterior.convergence, rated)


def _mark_topics(
    topics: list[Topic], posterior: Posterior, scorer: Scorer, annotations: Annotations, texts: pl.Series
) -> None:
    """Put each doubt on the topic that has it, and hide the free topics that have no clauses. Changes `topics`."""
    for k, reason in aspect_doubts(topics, scorer, annotations, texts).items():
        topics[k].doubts.append(reason)
    for k in posterior.convergence.set_aside:
        topics[k].doubts.append(UNSETTLED)
    is_said = annotations.mention.max(axis=0) >= LIKELY
    for topic, said in zip(topics, is_said, strict=True):
        if is_said.any() and not (said or topic.is_aspect or topic.part_of):
            topic.empty = topic.hidden = True


def _word_holdout(prepared: PreparedReviews, scorer: Scorer) -> Holdout:
    rows = np.flatnonzero(prepared.reviews.held_out)
    corpus, inference = scorer.topic_model.infer(prepared.reviews.texts.tokens.take(rows))
    per_word = inference.log_likelihood.sum() / len(corpus.words) if len(corpus.words) else None
    return Holdout(reviews=len(rows), word_log_likelihood=per_word)
