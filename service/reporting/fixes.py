"""The fixes that a dataset's owners have made, and what its reviews say of them."""

from typing import NamedTuple

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError, LimitError
from ...engine.reports.fixes import Fix, FixResult, fix_result
from ...engine.result.filters import Filters
from ...engine.result.fit import Fit
from ..datasets.datasets import get_dataset, lock_dataset
from ..fits import reports
from ..fits.fits import get_fit
from ..fits.stored_edits import lasting_id, own_ids
from ..kit.database import find
from ..kit.names import Name
from ..kit.paging import Page, page_of
from ..tables.fits import FitRow
from ..tables.fixes import FixRow

MOST_FIXES = 200


class NewFix(Fix):
    name: Name = Field("Fix", description="What was done.", examples=["Trained the front desk"])


class FixView(NewFix):
    id: str
    dataset_id: str

    def in_fit(self, row: FitRow) -> Fix:
        """With the fit's own id for its topic."""
        topic = self.topic and own_ids(row, row.lasting_ids).get(self.topic, self.topic)
        return Fix(topic=topic, theme=self.theme, where=self.where, start=self.start)


class Judged(NamedTuple):
    fix: FixView
    result: FixResult | None
    problem: str | None = None
    """Why the fit cannot judge it."""


def add_fix(session: Session, dataset_id: str, wanted: NewFix) -> FixView:
    fit_id = get_dataset(session, dataset_id).current_fit
    if fit_id is None:
        raise InputError("A fix is aimed at a topic or theme of a fit, and this dataset has none yet. Fit it first.")
    fit = reports.open_fit(session, fit_id)
    if not wanted.where.mask(fit.every_review).any():
        raise InputError(f"No review is from {wanted.where.describe()[:200]}. Check the spelling.")
    fix_result(fit, wanted)  # Refuses a topic or theme that the fit lacks.
    lock_dataset(session, dataset_id)
    if session.execute(select(func.count()).where(FixRow.dataset_id == dataset_id)).scalar_one() >= MOST_FIXES:
        raise LimitError(f"A dataset keeps up to {MOST_FIXES} fixes. Remove an old one.")
    topic = wanted.topic and lasting_id(get_fit(session, fit_id), wanted.topic)
    stored = wanted.model_dump(mode="json", exclude={"name"}) | {"topic": topic}
    row = FixRow(dataset_id=dataset_id, name=wanted.name, fix=stored)
    session.add(row)
    session.flush()
    return _view(row)


def list_fixes(session: Session, dataset_id: str, page: Page | None = None) -> list[FixView]:
    query = select(FixRow).where(FixRow.dataset_id == get_dataset(session, dataset_id).id)
    return [_view(row) for row in page_of(session, query, page, FixRow.created_at, FixRow.id)]


def get_fix(session: Session, fix_id: str) -> FixView:
    return _view(find(session, FixRow, fix_id, "fix"))


def delete_fix(session: Session, fix_id: str) -> None:
    session.delete(find(session, FixRow, fix_id, "fix"))


def fixes_in_view(session: Session, dataset_id: str, whole: Fit, filters: Filters) -> list[FixView]:
    """Those made at any place that passes the filter, latest first."""

    def is_in_view(fix: FixView) -> bool:
        try:
            return not filters or bool((fix.where.mask(whole.every_review) & passes).any())
        except InputError:  # The reviews no longer have the fix's column.
            return False

    if not (fixes := list_fixes(session, dataset_id)):
        return []
    passes = filters.without_question().mask(whole.every_review)
    return sorted(filter(is_in_view, fixes), key=lambda fix: fix.start, reverse=True)


def result_of(session: Session, fix: FixView, fit_id: str | None = None) -> FixResult:
    """By default, as the current fit judges it. No filter applies, since the untouched places are needed too."""
    fit_id = fit_id or get_dataset(session, fix.dataset_id).current_fit
    if fit_id is None:
        raise InputError("This dataset has no current fit to judge the fix by. Fit it first.")
    row = get_fit(session, fit_id)
    others = tuple(one.in_fit(row) for one in list_fixes(session, fix.dataset_id) if one.id != fix.id)
    return reports.report(session, fit_id, fix_result, fix=fix.in_fit(row), other_fixes=others)


def judged(session: Session, fix: FixView, fit_id: str) -> Judged:
    """A re-fit may have lost the fix's theme."""
    try:
        return Judged(fix, result_of(session, fix, fit_id))
    except InputError as error:
        return Judged(fix, None, str(error))


def _view(row: FixRow) -> FixView:
    return FixView(id=row.id, dataset_id=row.dataset_id, name=row.name, **row.fix)
