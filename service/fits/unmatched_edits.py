"""The dataset's edits that do nothing in a fit, because it lacks a topic or theme that they name."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from ...engine.core.record import Record, Theme, Topic
from ...engine.editing.edits import TopicEdit, editable_ids
from ...engine.fitting.lineage import id_numbers
from ...engine.fitting.themes import THEME_PREFIX
from ..kit.errors import NotFoundError
from ..tables.reports import TopicEditRow
from .fits import get_fit
from .lineage import last_holders
from .reports import AS_FITTED, fit_record, open_fit
from .stored_edits import edit_of, edit_rows, named_ids, own_ids
from .topic_edits import get_edits, open_to_edit, store_edit

Missing = Literal["topic", "merge_into", "move_to"]


class UnmatchedEdit(BaseModel):
    missing: Missing = Field(description="What the fit lacks: the edited topic or theme, or only the edit's target.")
    is_theme: bool
    name: str = Field(description="The name of the edited topic or theme, as it was last shown.")
    merge_into_name: str | None = Field(description="The same for the one that it is merged into.")
    move_to_name: str | None = Field(description="The same for the topic that it is moved to.")
    edit: TopicEdit


def unmatched_edits(session: Session, fit_id: str) -> dict[str, UnmatchedEdit]:
    """By the dataset's ids."""
    row, missing = get_fit(session, fit_id), _missing(session, fit_id)
    rows = edit_rows(session, row.dataset_id)
    stored = {one.topic: edit_of(one) for one in rows}
    named = [named for one in rows if one.topic in missing for named in named_ids(one)]
    holders = last_holders(session, row.dataset_id, named)
    records = {holder: fit_record(session, holder) for holder in {holder for holder, _ in holders.values()}}
    last_seen = {lasting: _find(records[holder], own) for lasting, (holder, own) in holders.items()}

    def is_theme(edited: str) -> bool:
        return isinstance(last_seen[edited], Theme) if edited in last_seen else bool(id_numbers(THEME_PREFIX, [edited]))

    def name(topic: str) -> str:
        if topic in stored and (given := stored[topic].name):
            return given
        return last_seen[topic].name if topic in last_seen else topic

    return {
        topic: UnmatchedEdit(
            missing=missing[topic],
            is_theme=is_theme(topic),
            name=name(topic),
            merge_into_name=edit.merge_into and name(edit.merge_into),
            move_to_name=edit.move_to and name(edit.move_to),
            edit=edit,
        )
        for topic, edit in stored.items()
        if topic in missing
    }


def drop_unmatched_edit(session: Session, fit_id: str, topic: str) -> None:
    """From every fit of the dataset. Where only a merge or a move has no home, the other edits stay."""
    row, _ = open_to_edit(session, fit_id)
    missing, stored = _missing(session, fit_id), session.get(TopicEditRow, (row.dataset_id, topic))
    if stored is None or topic not in missing:
        raise NotFoundError(f"This fit has no unmatched edit of {topic[:60]!r}. Choose from its unmatched edits.")
    rest = edit_of(stored).model_copy(update={missing[topic]: None})
    store_edit(session, stored, TopicEdit() if missing[topic] == "topic" else rest)


def _find(record: Record, wanted: str) -> Topic | Theme:
    candidates: list[Topic | Theme] = [*record.topics, *record.themes]
    return next(one for one in candidates if one.id == wanted)


def _missing(session: Session, fit_id: str) -> dict[str, Missing]:
    row, applied = get_fit(session, fit_id), get_edits(session, fit_id)
    own = own_ids(row, editable_ids(open_fit(session, fit_id, snapshot=AS_FITTED).record))
    missing: dict[str, Missing] = {}
    for stored in edit_rows(session, row.dataset_id):
        if stored.topic not in own:
            missing[stored.topic] = "topic"
            continue
        wanted, done = edit_of(stored), applied.get(own[stored.topic], TopicEdit())
        if wanted.merge_into and wanted.merge_into not in own and not done.merge_into:
            missing[stored.topic] = "merge_into"
        elif wanted.move_to and not done.move_to:
            missing[stored.topic] = "move_to"
    return missing
