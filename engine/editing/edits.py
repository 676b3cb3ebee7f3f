"""An analyst's changes to topics and themes, and a fit as it looks with them."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..core.errors import InputError
from ..core.record import LABEL_KINDS, Record, Theme, ThemeKind, Topic
from ..result.fit import Fit
from .merging import merge_topics
from .theme_merging import merge_themes

Named = TypeVar("Named", Topic, Theme)
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]*$")
]


class TopicEdit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [{"name": "street noise"}]})

    name: Words | None = None
    hidden: bool = Field(False, description="Leave it out of reports. The other effects still allow for it.")
    merge_into: Words | None = Field(None, description="The id of the topic or theme that takes over its sentences.")
    move_to: Words | None = Field(None, description="For a theme: the id of the topic to show it under.")
    seeds: list[Words] | None = Field(
        None, max_length=500, description="For the next fit. Seeds make a free topic an aspect, and [] frees an aspect."
    )


Edits = Mapping[str, TopicEdit]
"""By the id of a topic or theme. An edit of one that the fit does not have is ignored."""


def apply_edits(fit: Fit, edits: Edits) -> Fit:
    """The fit with topics and themes merged, renamed, moved and hidden. Scoring still gives them as fitted."""
    for edited, edit in edits.items():
        check_edit(fit.record, edited, edit)
    return relabel(merge_themes(merge_topics(fit, merges(fit, edits)), theme_merges(fit, edits)), edits)


def relabel(fit: Fit, edits: Edits) -> Fit:
    """The fit with topics and themes renamed, moved and hidden, which changes none of its arrays."""
    sorts = sorts_by_id(fit.record)

    def edited(one: Named) -> Named:
        edit = edits[one.id]
        changes: dict[str, object] = {"hidden": edit.hidden or one.hidden}
        if edit.name:
            changes |= {"name": edit.name, "named_automatically": False}
        if isinstance(one, Theme) and sorts.get(edit.move_to or "") == "topic":
            changes["topic"] = edit.move_to
        return one.model_copy(update=changes)

    named = {edited for edited, edit in edits.items() if edit.name}
    topics = with_distinct_names([edited(one) if one.id in edits else one for one in fit.record.topics], named)
    themes = fit.record.themes
    if of_themes := {edited for edited in edits if sorts.get(edited) in LABEL_KINDS}:
        themes = with_distinct_names([edited(one) if one.id in of_themes else one for one in themes], named)
    return replace(fit, record=fit.record.model_copy(update={"topics": topics, "themes": themes}))


def sorts_by_id(record: Record) -> dict[str, Literal["topic", ThemeKind]]:
    """What each id stands for. Only those of one sort can be merged. An id that is both is taken for a topic's."""
    return {theme.id: theme.kind for theme in record.themes} | {topic.id: "topic" for topic in record.topics}


def editable_ids(record: Record) -> list[str]:
    """The ids in a fit that an edit can name."""
    return list(sorts_by_id(record))


def check_edit(record: Record, edited: str, edit: TopicEdit) -> None:
    """Refuse an edit that makes no sense for this topic or theme. Ids that the fit lacks pass."""
    sorts = sorts_by_id(record)
    if (sort := sorts.get(edited)) is None:
        return
    if sorts.get(edit.merge_into or "", sort) != sort:
        wanted = "topic" if sort == "topic" else f"{sort} theme"
        raise InputError(
            f"A {wanted} can be merged only into another {wanted}. Choose one in place of {edit.merge_into}."
        )
    if edit.move_to and (sort == "topic" or sorts.get(edit.move_to, "topic") != "topic"):
        raise InputError("Only a theme can be moved, and only to a topic. To join two of a kind, merge them.")
    if edit.seeds is not None and sort != "topic":
        raise InputError("A theme takes no seed words. Give them to its topic.")


def with_distinct_names(named: Sequence[Named], first: Collection[str]) -> list[Named]:
    """Where several have one name, all but one get their id after it. An id in `first` keeps the bare name."""
    taken, names = set(), {}
    for one in sorted(named, key=lambda one: (one.merged_into is not None, one.id not in first)):
        name = one.name
        while _name_key(name) in taken:
            name = f"{name} ({one.id})"
        taken.add(_name_key(name))
        names[one.id] = name
    return [one if one.name == names[one.id] else one.model_copy(update={"name": names[one.id]}) for one in named]


def check_name(fit: Fit, edits: Edits, edited: str) -> None:
    """Refuse the name that `edits` give a topic or theme if another has it, unless the two are merged."""
    is_topic = sorts_by_id(fit.record)[edited] == "topic"
    peers, ends = (fit.record.topics, merges(fit, edits)) if is_topic else (fit.record.themes, theme_merges(fit, edits))
    names = {one.id: edits.get(one.id, TopicEdit()).name or one.name for one in peers}
    for other, name in names.items():
        if _name_key(name) == _name_key(names[edited]) and ends.get(other, other) != ends.get(edited, edited):
            noun = "topic" if is_topic else "theme"
            raise InputError(f"Another {noun} is called {name!r}. Merge the two, or choose another name.")


def _name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def merges(fit: Fit, edits: Edits) -> dict[str, str]:
    """The topic that each merged topic ends up in, after following any chain of merges."""
    return _merge_ends({topic.id: "topic" for topic in fit.record.topics}, edits)


def theme_merges(fit: Fit, edits: Edits) -> dict[str, str]:
    """The same for themes."""
    return _merge_ends({one: sort for one, sort in sorts_by_id(fit.record).items() if sort != "topic"}, edits)


def _merge_ends(sorts: Mapping[str, str], edits: Edits) -> dict[str, str]:
    ends = {
        source: [step for step in merge_path(source, edits) if sorts.get(step) == sorts[source]][-1]
        for source in sorted(sorts.keys() & edits.keys())
    }
    return {source: target for source, target in ends.items() if target != source}


def merge_path(topic: str, edits: Edits) -> list[str]:
    """The topic, the one that it is merged into, and so on."""
    path = [topic]
    while (edit := edits.get(path[-1])) and edit.merge_into:
        if edit.merge_into in path:
            raise InputError(f"These edits merge {edit.merge_into!r} into itself. Undo one of the merges.")
        path.append(edit.merge_into)
    return path
