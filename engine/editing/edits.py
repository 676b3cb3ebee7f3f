"""An analyst's changes to topics: as a view of a fit, and as the settings of the next one."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..core.errors import InputError
from ..core.record import Record, Topic
from ..core.settings import MAX_TOPICS, Aspect, FitSettings
from ..models.registry import model_class
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..text.aspects import check_aspects
from ..text.seeds import claim_terms, parse_seeds
from .merging import merge_topics

LEADING_WORDS = 3

Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]*$")
]


class TopicEdit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [{"name": "street noise"}]})

    name: Words | None = None
    hidden: bool = Field(False, description="Leave it out of reports. The other effects still allow for it.")
    merge_into: Words | None = Field(None, description="The id of the topic that takes over its sentences.")
    seeds: list[Words] | None = Field(
        None, max_length=500, description="For the next fit. Seeds make a free topic an aspect, and [] frees an aspect."
    )


Edits = Mapping[str, TopicEdit]
"""By topic id. An edit of a topic that the fit does not have is ignored."""


def apply_edits(fit: Fit, edits: Edits) -> Fit:
    """The fit with topics merged, renamed and hidden. Scoring still gives the fitted topics, under their ids."""
    return relabel(merge_topics(fit, merges(fit, edits)), edits)


def relabel(fit: Fit, edits: Edits) -> Fit:
    """The fit with topics renamed and hidden, which changes none of its arrays."""

    def edited(topic: Topic, edit: TopicEdit) -> Topic:
        renamed = {"name": edit.name, "named_automatically": False} if edit.name else {}
        return topic.model_copy(update={"hidden": edit.hidden or topic.hidden, **renamed})

    topics = [edited(topic, edits[topic.id]) if topic.id in edits else topic for topic in fit.record.topics]
    topics = with_distinct_names(topics, first={topic for topic, edit in edits.items() if edit.name})
    return replace(fit, record=fit.record.model_copy(update={"topics": topics}))


def editable_ids(record: Record) -> list[str]:
    """The ids in a fit that an edit can name."""
    return [topic.id for topic in record.topics]


def with_distinct_names(topics: Sequence[Topic], first: Collection[str]) -> list[Topic]:
    """Where topics have one name, all but one get their id after it. Those in `first` have the better claim to it."""
    taken, names = set(), {}
    for topic in sorted(topics, key=lambda topic: (topic.merged_into is not None, topic.id not in first)):
        name = topic.name
        while _name_key(name) in taken:
            name = f"{name} ({topic.id})"
        taken.add(_name_key(name))
        names[topic.id] = name
    return [one if one.name == names[one.id] else one.model_copy(update={"name": names[one.id]}) for one in topics]


def check_name(fit: Fit, edits: Edits, topic: str) -> None:
    """Refuse the name that `edits` give this topic if another topic has it, unless the two are merged."""
    names = {one.id: edits.get(one.id, TopicEdit()).name or one.name for one in fit.record.topics}
    ends = merges(fit, edits)
    for other, name in names.items():
        if _name_key(name) == _name_key(names[topic]) and ends.get(other, other) != ends.get(topic, topic):
            raise InputError(f"Another topic is called {name!r}. Merge the two, or choose another name.")


def _name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def merges(fit: Fit, edits: Edits) -> dict[str, str]:
    """The topic that each merged topic ends up in, after following any chain of merges."""
    ids = {topic.id for topic in fit.record.topics}
    ends = {source: [step for step in merge_path(source, edits) if step in ids][-1] for source in sorted(ids)}
    return {source: target for source, target in ends.items() if target != source}


def merge_path(topic: str, edits: Edits) -> list[str]:
    """The topic, the one that it is merged into, and so on."""
    path = [topic]
    while (edit := edits.get(path[-1])) and edit.merge_into:
        if edit.merge_into in path:
            raise InputError(f"These edits merge {edit.merge_into!r} into itself. Undo one of the merges.")
        path.append(edit.merge_into)
    return path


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
