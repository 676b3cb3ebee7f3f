"""An analyst's changes to topics: as a view of a fit, and as the settings of the next one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..core.errors import InputError
from ..core.record import Topic
from ..core.settings import Aspect, FitSettings
from ..models.registry import model_class
from ..result.fit import Fit
from ..text.aspects import check_aspects
from .merging import merge_topics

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
    return replace(fit, record=fit.record.model_copy(update={"topics": topics}))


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
    settings, topics = fit.record.settings, fit.record.topics
    fitted = {topic.id: list(dict.fromkeys(topic.seeds + topic.missing_seeds)) for topic in topics}
    wanted = fitted | {name: edit.seeds for name, edit in edits.items() if edit.seeds is not None and name in fitted}
    if wanted == fitted:
        return settings
    if not model_class(settings.model).seeded:
        raise InputError(f"The model {settings.model} takes no seed words. Fit the model aspects, and edit that fit.")
    # Taking all of an aspect's seeds away frees it. One that never had any stays as it was described.
    aspects = {
        topic.id: Aspect(about=topic.about, seeds=seeds, examples=topic.examples)
        if topic.about or topic.examples
        else seeds
        for topic in topics
        if (seeds := wanted[topic.id]) or (topic.is_aspect and not topic.seeds)
    }
    return FitSettings(
        **dict(settings) | {"aspects": check_aspects(aspects) if aspects else "none", "topics": len(topics)}
    )
