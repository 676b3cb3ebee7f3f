"""Edits of topics and themes. They are kept with the dataset, by id, so they hold for every fit that has the id."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.core.settings import FitSettings
from ...engine.editing.edits import TopicEdit, check_edit, check_name, editable_ids, merge_path
from ...engine.editing.next_aspects import aspect_of, refit_settings
from ...engine.result.fit import Fit
from ...engine.result.topic_lookup import topic_index
from ...engine.text.aspects import as_tables
from ..datasets.datasets import lock_dataset
from ..tables.fits import FitRow
from ..tables.reports import TopicEditRow
from .fits import get_fit
from .reports import AS_FITTED, open_fit, take_snapshot
from .stored_edits import edit_of, edit_rows, lasting_id, own_ids


def get_edits(session: Session, fit_id: str) -> dict[str, TopicEdit]:
    """By this fit's ids."""
    return dict(take_snapshot(session, fit_id).edits or {})


def edit_topic(session: Session, fit_id: str, topic: str, change: TopicEdit) -> TopicEdit:
    """Edit a topic or a theme. Only the fields that were set in `change` replace those of its present edit."""
    row, fit = open_to_edit(session, fit_id)
    edits, changes = get_edits(session, fit_id), change.model_dump(exclude_unset=True)
    targets = {field: changes[field] for field in ("merge_into", "move_to") if changes.get(field)}
    for named in (topic, *targets.values()):
        _check_known(fit, named)
    check_edit(fit.record, topic, change)
    if change.merge_into and topic in merge_path(change.merge_into, edits):
        raise InputError("That would merge it into itself. Choose another, or undo a merge first.")
    edits[topic] = edits.get(topic, TopicEdit()).model_copy(update=changes)
    if change.name:
        check_name(fit, edits, topic)
    if change.seeds is not None:
        refit_settings(fit, edits)  # Refuses seeds that the next fit could not use.
    changes |= {field: lasting_id(row, target) for field, target in targets.items()}

    stored = _rows_of(session, row, fit, topic) or [_new_row(session, row, topic)]
    if change.seeds is not None and stored[-1].original_aspect is None:
        fitted = aspect_of(fit.record.topics[topic_index(fit, topic)])
        stored[-1].original_aspect = row.restored_aspects.get(topic, fitted.model_dump())
    for one in stored:
        store_edit(session, one, edit_of(one).model_copy(update=changes))
    return edits[topic]


def reset_topic(session: Session, fit_id: str, topic: str) -> None:
    row, fit = open_to_edit(session, fit_id)
    _check_known(fit, topic)
    for stored in _rows_of(session, row, fit, topic):
        store_edit(session, stored, TopicEdit())


def open_to_edit(session: Session, fit_id: str) -> tuple[FitRow, Fit]:
    """Locks the dataset."""
    # Opening can be slow, so it is done before the lock. It is done again after, in case reviews were just deleted.
    open_fit(session, fit_id, snapshot=AS_FITTED)
    row = get_fit(session, fit_id)
    lock_dataset(session, row.dataset_id)
    session.expire(row)
    return row, open_fit(session, fit_id, snapshot=AS_FITTED)


def store_edit(session: Session, stored: TopicEditRow, edit: TopicEdit) -> None:
    """Replace a row's edit. An edit that changes nothing is deleted."""
    if (seeds := edit_of(stored).seeds) is not None and seeds != edit.seeds:
        _withdraw_seeds(session, stored, seeds)
    stored.edit = edit.model_dump(exclude_defaults=True)
    if edit.seeds is None:
        stored.original_aspect = None
    if edit == TopicEdit():
        session.delete(stored)
    session.flush()


def _check_known(fit: Fit, named: str) -> None:
    if named not in editable_ids(fit.record):
        choices = ", ".join(topic.id for topic in fit.record.topics) + (", or its themes" if fit.record.themes else "")
        raise InputError(f"This fit has no topic or theme {named[:60]!r}. Choose from {choices}.")


def _rows_of(session: Session, row: FitRow, fit: Fit, topic: str) -> list[TopicEditRow]:
    own = own_ids(row, editable_ids(fit.record))
    return [stored for stored in edit_rows(session, row.dataset_id) if own.get(stored.topic) == topic]


def _new_row(session: Session, row: FitRow, topic: str) -> TopicEditRow:
    stored = TopicEditRow(dataset_id=row.dataset_id, topic=lasting_id(row, topic), edit={})
    session.add(stored)
    session.flush()
    return stored


def _withdraw_seeds(session: Session, stored: TopicEditRow, seeds: list[str]) -> None:
    """Tell each fit that was given these edited seeds what the topic was before, for its re-fits to go back to."""
    if stored.original_aspect is None:
        return
    for row in session.scalars(select(FitRow).where(FitRow.dataset_id == stored.dataset_id)):
        given = FitSettings.model_validate(row.settings).aspects
        aspects = as_tables(given) if isinstance(given, dict) else {}
        topic = own_ids(row, [*aspects, *row.lasting_ids]).get(stored.topic, stored.topic)
        if seeds:
            took_them = topic in aspects and aspects[topic].seeds == seeds
        else:
            listed = isinstance(given, dict) or given == "none"
            took_them = listed and topic not in aspects and row.created_at > stored.created_at
        if took_them:
            row.restored_aspects = row.restored_aspects | {topic: stored.original_aspect}
