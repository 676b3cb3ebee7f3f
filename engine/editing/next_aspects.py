"""What an analyst's edited seeds mean for the next fit: its aspects, and which topics change their subject."""

from collections.abc import Mapping

import numpy as np

from ..core.errors import InputError
from ..core.record import Record, Topic
from ..core.settings import MAX_TOPICS, Aspect, FitSettings
from ..models.registry import model_class
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..text.aspects import check_aspects
from ..text.seeds import claim_terms, parse_seeds
from .edits import Edits

LEADING_WORDS = 3


def refit_settings(fit: Fit, edits: Edits) -> FitSettings:
    """The fit's settings with the edited seeds. Pass the fit as `previous` to keep its topics' ids."""
    return settings_with(fit, changed_aspects(fit, edits, {}))


def aspect_of(topic: Topic) -> Aspect:
    """What the topic was fitted with. That of a free topic is empty."""
    seeds = list(dict.fromkeys(topic.seeds + topic.missing_seeds))
    return Aspect(about=topic.about, seeds=seeds, examples=topic.examples)


def changed_aspects(fit: Fit, edits: Edits, restored: Mapping[str, Aspect]) -> dict[str, Aspect]:
    """By id, the aspects that the next fit takes in place of this one's. An empty aspect stands for a free topic.

    `restored` has the aspects as they were before any edited seeds that this fit was made with.
    """
    fitted = {topic.id: aspect_of(topic) for topic in fit.record.topics}
    wanted = fitted | dict(restored)
    for topic, edit in edits.items():
        if edit.seeds is None or topic not in fitted:
            continue
        # Taking all of an aspect's seeds away frees it. One that never had any stays as it was described.
        frees = not edit.seeds and wanted[topic].seeds
        wanted[topic] = Aspect() if frees else wanted[topic].model_copy(update={"seeds": edit.seeds})
    return {topic: aspect for topic, aspect in wanted.items() if aspect != fitted.get(topic, Aspect())}


def settings_with(fit: Fit, changed: Mapping[str, Aspect]) -> FitSettings:
    """The fit's settings with the result of `changed_aspects`."""
    settings, topics = fit.record.settings, fit.record.topics
    if not changed:
        return settings
    if not model_class(settings.model).seeded:
        raise InputError(f"The model {settings.model} takes no seed words. Fit the model aspects, and edit that fit.")
    wanted = {topic.id: aspect_of(topic) for topic in topics} | dict(changed)
    aspects = {name: one if one.about or one.examples else one.seeds for name, one in wanted.items() if one != Aspect()}
    checked = check_aspects(aspects) if aspects else "none"
    # A free topic's earlier subject needs a place of its own, or the new aspect would take it in again.
    turned = changing_subject(fit.record, fit.scorer, {name: one.seeds for name, one in changed.items()})
    count = max(len(topics) + sum(not topic.is_aspect for topic in turned), len(aspects))
    return FitSettings(**dict(settings) | {"aspects": checked, "topics": min(count, MAX_TOPICS)})


def changing_subject(record: Record, scorer: Scorer, seeds: Mapping[str, list[str]]) -> list[Topic]:
    """The topics whose new seeds point to another subject: together they weigh less in it than a leading word does."""
    vocabulary, found = scorer.vocabulary, []
    for topic, probabilities in zip(record.topics, scorer.word_probabilities.T, strict=True):
        if seeds.get(topic.id, []) in ([], topic.seeds):
            continue
        # The fit has no term for a phrase that was not yet a seed, so the phrase's words count too.
        words = [word for seed in seeds[topic.id] for word in (seed, *seed.split()) if word.strip("*")]
        rows = [vocabulary.index[term] for term in claim_terms(parse_seeds({topic.id: words}), vocabulary.terms)]
        if probabilities[rows].sum() < np.sort(probabilities)[-LEADING_WORDS:][0]:
            found.append(topic)
    return found
