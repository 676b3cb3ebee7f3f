"""Within a dataset an id always means the same topic. This finds the fits whose ids a new fit carries on.

Release 0.2 numbered the topics of each fresh fit from the start, and its fits keep those ids. `FitRow.lasting_ids`
says which of the dataset's ids each of them stands for.
"""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.record import Record
from ...engine.core.settings import FitSettings
from ...engine.fitting.lineage import EarlierFit
from ...engine.result.fit import Fit
from ..datasets.datasets import lock_dataset
from ..kit.errors import NotFoundError
from ..tables.fits import FitRow, FitTopic
from . import results
from .fits import get_fit, list_fits
from .reports import AS_FITTED, open_fit
from .stored_edits import edit_rows, lasting_id, named_ids, own_ids

MOST_EARLIER_FITS = 6


def reserve_numbers(session: Session, dataset_id: str, prefix: str, count: int, floor: int) -> range:
    """Numbers for new ids with this prefix. No other fit of the dataset gets them, even if this one fails."""
    dataset = lock_dataset(session, dataset_id)
    last = max(dataset.last_id_numbers.get(prefix, 0), floor)
    dataset.last_id_numbers = dataset.last_id_numbers | {prefix: last + count}
    return range(last + 1, last + 1 + count)


def earlier_fits(session: Session, fit_id: str) -> list[EarlierFit]:
    """The fit that this one started from, the current fit, the newest, and the last to have each edited id."""
    row = get_fit(session, fit_id)
    newest = next((one.id for one in list_fits(session, row.dataset_id) if one.version), None)
    edited = [one for stored in edit_rows(session, row.dataset_id) for one in named_ids(stored)]
    holders = last_holders(session, row.dataset_id, reversed(edited))
    wanted = [row.previous_id, row.dataset.current_fit, newest, *(holder for holder, _ in holders.values())]
    found = []
    for earlier_id in list(dict.fromkeys(filter(None, wanted)))[:MOST_EARLIER_FITS]:
        with contextlib.suppress(NotFoundError):  # It has just been deleted, which must not fail the new fit.
            found.append(_earlier_fit(session, earlier_id))
    return found


def last_holders(session: Session, dataset_id: str, ids: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each of the dataset's ids that a stored fit has: the newest such fit, and the topic's or theme's id in it."""
    if not (wanted := list(ids)):
        return {}
    query = select(FitRow, FitTopic.topic).join(FitTopic).where(FitRow.dataset_id == dataset_id)
    found = {
        lasting: (row.id, topic)
        for row, topic in session.execute(query.order_by(FitRow.created_at))
        for lasting in own_ids(row, [topic])
    }
    # Themes have no table of their own, so the fits' records are read, newest first, until all are found.
    for row in list_fits(session, dataset_id):
        if found.keys() >= set(wanted):
            break
        if row.read_revision is not None:  # Only a finished fit that reads for meaning has this, or any themes.
            with contextlib.suppress(NotFoundError):  # It has just been deleted.
                found = {one.id: (row.id, one.id) for one in results.load_record(session, row.id).themes} | found
    return {one: found[one] for one in wanted if one in found}


def fit_to_start_from(session: Session, fit_id: str) -> Fit:
    """The fit as fitted, under the dataset's ids."""
    fit = open_fit(session, fit_id, snapshot=AS_FITTED)
    return replace(fit, record=_lasting_record(get_fit(session, fit_id), fit.record))


def lasting_settings(row: FitRow, settings: FitSettings) -> FitSettings:
    """Settings that name this fit's aspects, under the dataset's ids."""
    if not isinstance(settings.aspects, Mapping):
        return settings
    aspects = {lasting_id(row, name): aspect for name, aspect in settings.aspects.items()}
    return settings.model_copy(update={"aspects": aspects})


def _lasting_record(row: FitRow, record: Record) -> Record:
    topics = [topic.model_copy(update={"id": lasting_id(row, topic.id)}) for topic in record.topics]
    return record.model_copy(update={"topics": topics, "settings": lasting_settings(row, record.settings)})


def _earlier_fit(session: Session, fit_id: str) -> EarlierFit:
    row = get_fit(session, fit_id)
    if row.deletions == row.dataset.deletions:
        record, scorer = results.load_record(session, fit_id), results.load_scorer(session, fit_id)
    else:
        # The stored names may hold words of deleted reviews, which the new fit must not inherit.
        fit = open_fit(session, fit_id, snapshot=AS_FITTED)
        record, scorer = fit.record, fit.scorer
    return EarlierFit(_lasting_record(row, record), scorer)
