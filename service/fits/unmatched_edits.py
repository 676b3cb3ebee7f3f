"""The dataset's topic edits that do nothing in a fit, because it lacks a topic that they name."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from ...engine.editing.edits import TopicEdit, editable_ids
from ..kit.errors import NotFoundError
from ..tables.reports import TopicEditRow
from .fits import get_fit
from .lineage import last_holders
from .reports import AS_FITTED, fit_summary, open_fit
from .stored_edits import edit_of, edit_rows, own_ids
from .topic_edits import get_edits, open_to_edit, store_edit

Missing = Literal["topic", "merge_into"]


class UnmatchedEdit(BaseModel):
    missing: Missing = Field(description="What the fit lacks: the edited topic, or only the one it is merged into.")
    name: str = Field(description="The edited topic's name, as it was last shown.")
    merge_into_name: str | None = Field(description="The same for the topic that it is merged into.")
    edit: TopicEdit


def unmatched_edits(session: Session, fit_id: str) -> dict[str, UnmatchedEdit]:
    """By the dataset's topic ids."""
    row, missing = get_fit(session, fit_id), _missing(session, fit_id)
    stored = {one.topic: edit_of(one) for one in edit_rows(session, row.dataset_id)}
    named = [one for topic in missing for one in (topic, stored[topic].merge_into) if one]
    holders = last_holders(session, row.dataset_id, named)

    def name(topic: str) -> str:
        if topic in stored and (given := stored[topic].name):
            return given
        if topic not in holders:
            return topic
        holder, own = holders[topic]
        return next(one.name for one in fit_summary(session, holder).topics if one.id == own)

    return {
        topic: UnmatchedEdit(
            missing=missing[topic],
            name=name(topic),
            merge_into_name=edit.merge_into and name(edit.merge_into),
            edit=edit,
        )
        for topic, edit in stored.items()
        if topic in missing
    }


def drop_unmatched_edit(session: Session, fit_id: str, topic: str) -> None:
    """From every fit of the dataset. Where only the merge has no home, the topic's other edits stay."""
    row, _ = open_to_edit(session, fit_id)
    missing, stored = _missing(session, fit_id), session.get(TopicEditRow, (row.dataset_id, topic))
    if stored is None or topic not in missing:
        raise NotFoundError(f"This fit has no unmatched edit of {topic[:60]!r}. Choose from its unmatched edits.")
    rest = edit_of(stored).model_copy(update={"merge_into": None})
    store_edit(session, stored, TopicEdit() if missing[topic] == "topic" else rest)


def _missing(session: Session, fit_id: str) -> dict[str, Missing]:
    row, applied = get_fit(session, fit_id), get_edits(session, fit_id)
    own = own_ids(row, editable_ids(open_fit(session, fit_id, snapshot=AS_FITTED).record))
    missing: dict[str, Missing] = {}
    for stored in edit_rows(session, row.dataset_id):
        target = edit_of(stored).merge_into
        if stored.topic not in own:
            missing[stored.topic] = "topic"
        elif target and target not in own and not applied.get(own[stored.topic], TopicEdit()).merge_into:
            missing[stored.topic] = "merge_into"
    return missing
