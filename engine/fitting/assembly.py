"""The stages after the sampler, in order, and the one `Fit` that they make."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from ..core.annotations import Annotations
from ..core.holdout import holdout_fit
from ..core.record import Holdout, Record
from ..predictors.subrating_model import fit_subratings
from ..reading.table import SYNTHETIC
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..result.theme_naming import with_own_theme_names
from ..sampling.plan import Posterior
from .effects import effects_of_chains, effects_of_labels, effects_of_themes
from .labelling import annotate_reviews, build_scorer, label_notes, with_learner
from .lineage import Lineage
from .preparation import PreparedReviews
from .topic_identity import name_topics
from .verdict import judge


def assemble(
    prepared: PreparedReviews,
    posterior: Posterior,
    lineage: Lineage,
    origins: Sequence[str | None],
    threads: int,
    report: Callable[[float], None],
) -> Fit:
    settings, reviews, rated = prepared.settings, prepared.reviews, prepared.sampling.levels is not None
    table, tokens = reviews.table, reviews.texts.tokens

    scorer, restating = build_scorer(prepared, posterior, lineage, origins)
    named = name_topics(prepared, replace(posterior, restating=restating), scorer, lineage, origins)
    topics = named.topics
    scorer = with_learner(replace(scorer, topic_ids=tuple(topic.id for topic in topics)), prepared)
    annotations, found = annotate_reviews(prepared, scorer, topics, lineage, threads, report)
    effects, stars = effects_of_chains(posterior, topics)
    if rated and (not effects or scorer.revises_topics):
        effects, stars = effects_of_labels(prepared, annotations, topics)
    themes, draws = found.themes if found else [], posterior.draws | {"stars": stars}
    if found:
        scorer = replace(scorer, themes=found.model, theme_ids=tuple(theme.id for theme in themes))
    if rated and themes:
        themes, draws["theme_stars"] = effects_of_themes(prepared, annotations, topics, themes)
    scorer = replace(
        scorer.for_new_reviews(), subratings=fit_subratings(table, tokens, annotations, topics, reviews.scale)
    )
    holdout = _holdout(prepared, scorer, annotations)

    record = Record(
        version=version("whystars"),
        settings=settings,
        scale=reviews.scale,
        synthetic=SYNTHETIC in table.columns and (table[SYNTHETIC] == "true").any(),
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
        holdout=holdout,
        verdict=judge(posterior.convergence, holdout, effects if rated else None, settings.sweeps is not None),
        notes=prepared.notes + label_notes(prepared, scorer),
        topic_curve=posterior.topic_curve,
        topic_changes=named.changes,
    )
    annotations = scorer.with_subratings(table, tokens, annotations)
    vectors = prepared.read.source.used() if prepared.read else None
    return with_own_theme_names(Fit(record, table, annotations, draws, scorer, vectors))


def _holdout(prepared: PreparedReviews, scorer: Scorer, annotations: Annotations) -> Holdout | None:
    reviews = prepared.reviews
    rows = np.flatnonzero(reviews.held_out)
    corpus, inference = scorer.topic_model.infer(reviews.texts.tokens.take(rows))
    per_word = inference.log_likelihood.sum() / len(corpus.words) if len(corpus.words) else None
    mean = np.nan if prepared.sampling.levels is None else np.nanmean(reviews.known_ratings)
    return holdout_fit(reviews.table["rating"].to_numpy()[rows], annotations.predicted[rows], float(mean), per_word)
