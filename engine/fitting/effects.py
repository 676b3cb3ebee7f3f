"""The last stage: which effects a fit reports, and their draws."""

from ..core.annotations import Annotations
from ..core.arrays import Array
from ..core.record import Effect, Topic
from ..sampling.effects import effects_from_annotations, label_effects, learnt_from
from ..sampling.plan import Posterior
from .preparation import PreparedReviews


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


def effects_of_labels(
    prepared: PreparedReviews, annotations: Annotations, topics: list[Topic]
) -> tuple[list[Effect], Array]:
    """Effects and their stars, drawn from the reviews' final labels.

    This is for chains that drew no effects, and for labels that a later labeller has changed.
    """
    table = prepared.reviews.table
    wanted = label_effects(k for k, topic in enumerate(topics) if not topic.restates_verdict)
    rated = learnt_from(table)
    effects = [
        Effect(topic=topics[k].id, kind=kind, reviews=round(getattr(annotations, kind)[rated, k].sum(dtype=float)))
        for k, kind in wanted
    ]
    return effects, effects_from_annotations(table, prepared.reviews.scale, annotations, wanted, prepared.settings.seed)
