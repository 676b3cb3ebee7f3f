"""Which of a dataset's stored topic edits apply to a fit. `topic_edits` changes them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.record import Record
from ...engine.editing.edits import TopicEdit, editable_ids, merge_path
from ..tables.fits import FitRow
from ..tables.reports import TopicEditRow


def edit_rows(session: Session, dataset_id: str) -> Sequence[TopicEditRow]:
    """Oldest first."""
    query = select(TopicEditRow).where(TopicEditRow.dataset_id == dataset_id)
    return session.scalars(query.order_by(TopicEditRow.created_at, TopicEditRow.topic)).all()


def edit_of(row: TopicEditRow) -> TopicEdit:
    return TopicEdit.model_validate(row.edit)


def named_ids(row: TopicEditRow) -> list[str]:
    """The id that is edited, and any that it is merged into or moved to."""
    edit = edit_of(row)
    return [one for one in (row.topic, edit.merge_into, edit.move_to) if one]


def lasting_id(fit: FitRow, topic: str) -> str:
    """The dataset's id for one of the fit's topics. The two differ only in some fits of release 0.2."""
    return str(fit.lasting_ids.get(topic, [topic])[0])


def own_ids(fit: FitRow, topics: Iterable[str]) -> dict[str, str]:
    """The fit's ids for these of its topics, by the dataset's ids."""
    return {lasting: topic for topic in topics for lasting in fit.lasting_ids.get(topic, [topic])}


def edits_for(rows: Sequence[TopicEditRow], fit: FitRow, record: Record) -> dict[str, TopicEdit]:
    """By the fit's own ids. A merge or move to something that the fit lacks goes on to wherever that was merged."""
    own, stored = own_ids(fit, editable_ids(record)), {row.topic: edit_of(row) for row in rows}

    def home(wanted: str | None) -> str | None:
        return next((own[step] for step in _onward(wanted, stored) if step in own), None)

    edits: dict[str, TopicEdit] = {}
    for lasting, edit in stored.items():
        if (topic := own.get(lasting)) is None:
            continue
        target = home(edit.merge_into)
        # Merges that were made in different fits can meet in a third and form a circle. The older ones stand.
        if target and topic in merge_path(target, edits):
            target = None
        edits[topic] = edit.model_copy(update={"merge_into": target, "move_to": home(edit.move_to)})
    return edits


def _onward(step: str | None, stored: dict[str, TopicEdit]) -> list[str]:
    """This id, the one that it is merged into, and so on. A circle ends the list."""
    path: list[str] = []
    while step and step not in path:
        path.append(step)
        step = stored.get(step, TopicEdit()).merge_into
    return path
