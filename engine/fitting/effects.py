"""The last stage: which effects a fit reports, and their draws."""

import numpy as np

from ..core.arrays import Array
from ..core.record import LABEL_KINDS, Effect, Theme, Topic
from ..result.fit import Fit
from ..result.pooled_stars import pooled_stars
from ..sampling.effects import effects_from_annotations, label_effects, learnt_from
from ..sampling.plan import Posterior
from ..stats.opinions import opinions_beside


def effects_of_chains(posterior: Posterior, topics: list[Topic]) -> tuple[list[Effect], Array]:
    """The effects that were drawn while sampling, and their (chains, draws, effects) stars."""
    found, support = posterior.convergence, posterior.support
    effects = [
        Effect(
            topic=topics[topic].id,
            kind=kind,
            reviews=None if support is None else round(support[k]),
            rhat=found.rhat[k],
            ess=found.ess[k],
        )
        for k, (topic, kind) in enumerate(posterior.effects)
    ]
    return effects, posterior.draws["stars"]


def effects_of_labels(fit: Fit) -> tuple[list[Effect], Array]:
    """Effects and their stars, drawn from the reviews' final labels.

    This is for chains that drew no effects, and for labels that a later labeller has changed.
    """
    table, annotations, topics, record = fit.reviews, fit.annotations, fit.record.topics, fit.record
    wanted = label_effects(k for k, topic in enumerate(topics) if topic.is_listed and not topic.restates_verdict)
    rated = learnt_from(table)
    effects = [
        Effect(topic=topics[k].id, kind=kind, reviews=round(getattr(annotations, kind)[rated, k].sum(dtype=float)))
        for k, kind in wanted
    ]
    return effects, effects_from_annotations(table, record.scale, annotations, wanted, record.settings.seed)


def effects_of_themes(fit: Fit) -> tuple[list[Theme], Array]:
    """The themes with their counts of rated reviews, and their (1, draws, themes) stars.

    Each topic's complaints and praise that have no theme are in the regression too. A theme is pooled with those, and
    with the topic's other themes of its kind.
    """
    table, topics, themes = fit.reviews, fit.record.topics, fit.record.themes
    places = {topic.id: k for k, topic in enumerate(topics)}
    own_pools = [2 * places.get(one.topic or "", len(topics)) + LABEL_KINDS.index(one.kind) for one in themes]
    pools = np.append(own_pools, np.arange(2 * len(topics)))
    themed = fit.annotations.themed.with_columns(label="theme")
    rows = np.flatnonzero(learnt_from(table))
    present = opinions_beside(themed, len(themes), fit.annotations, np.arange(table.height), topics)[rows]
    counts = present.sum(axis=0).tolist()
    counted = [theme.model_copy(update={"rated_reviews": counts[k]}) for k, theme in enumerate(themes)]
    return counted, pooled_stars(fit, rows, present, pools, len(themes)).astype(np.float32)
