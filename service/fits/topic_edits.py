"""Topic edits. They are kept with the dataset, so they hold for every fit in which the topic is found again."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.editing.anchors import Anchor
from ...engine.editing.edits import TopicEdit, merge_path, refit_settings
from ...engine.result.fit import Fit
from ...engine.result.topic_lookup import topic_place
from ..datasets.datasets import lock_dataset
from ..tables.fits import FitRow
from ..tables.reports import TopicEditRow
from .fits import get_fit, request_fit
from .results import load_fit


def get_edits(session: Session, fit_id: str) -> dict[str, TopicEdit]:
    """By this fit's topic ids."""
    rows = _rows(session, fit_id)
    edits: dict[str, TopicEdit] = {}
    for topic, row in rows:
        target = row.merge_into and Anchor(**row.merge_into).find(load_fit(session, fit_id).record.topics)
        # Merges that were made in different fits can meet in a third and form a circle. The older ones stand.
        if not target or topic in merge_path(target, edits):
            target = None
        edits[topic] = TopicEdit(name=row.name, hidden=row.hidden, merge_into=target, seeds=row.seeds)
    return edits


def edit_topic(session: Session, fit_id: str, topic: str, change: TopicEdit) -> TopicEdit:
    """Only the fields that were set in `change` replace those of the topic's present edit."""
    fit = load_fit(session, fit_id)
    anchor = _anchor(fit, topic)
    dataset = lock_dataset(session, get_fit(session, fit_id).dataset_id)
    edits = get_edits(session, fit_id)
    edit = edits.get(topic, TopicEdit()).model_copy(update=change.model_dump(exclude_unset=True))
    if edit.merge_into and topic in merge_path(edit.merge_into, edits):
        raise InputError("That would merge a topic into itself. Choose another topic, or undo a merge first.")
    target = _anchor(fit, edit.merge_into) if edit.merge_into else None
    refit_settings(fit, edits | {topic: edit})  # Refuses seeds that the next fit could not use.
    reset_topic(session, fit_id, topic)
    if edit != TopicEdit():
        session.add(TopicEditRow(**edit.model_dump() | {"merge_into": target}, dataset_id=dataset.id, topic=anchor))
    return edit


def reset_topic(session: Session, fit_id: str, topic: str) -> None:
    topic_place(load_fit(session, fit_id), topic)
    for found, row in _rows(session, fit_id):
        if found == topic:
            session.delete(row)


def refit(session: Session, fit_id: str) -> FitRow:
    settings = refit_settings(load_fit(session, fit_id), get_edits(session, fit_id))
    return request_fit(session, get_fit(session, fit_id).dataset_id, settings, previous_id=fit_id)


def _anchor(fit: Fit, topic: str) -> dict[str, object]:
    return Anchor(id=topic, words=fit.record.topics[topic_place(fit, topic)].words).model_dump()


def _rows(session: Session, fit_id: str) -> list[tuple[str, TopicEditRow]]:
    """The dataset's edits, oldest first, each with the id that its topic has in this fit."""
    query = select(TopicEditRow).where(TopicEditRow.dataset_id == get_fit(session, fit_id).dataset_id)
    rows = session.scalars(query.order_by(TopicEditRow.created_at)).all()
    topics = load_fit(session, fit_id).record.topics if rows else []
    return [(topic, row) for row in rows if (topic := Anchor(**row.topic).find(topics))]
