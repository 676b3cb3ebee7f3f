"""The one way to open a fit with its topic edits and a filter, and to compute a report on it. Both are cached."""

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from sqlalchemy.orm import Session

from ...engine.core.arrays import pack, unpack
from ...engine.core.errors import InputError, LimitError
from ...engine.core.report import Report
from ...engine.editing.edits import Edits, merges, relabel
from ...engine.editing.merging import merge_topics
from ...engine.reports.side_by_side import FitComparison, side_by_side
from ...engine.result.filters import NO_FILTERS, Filters
from ...engine.result.fit import Fit
from ...engine.result.selection import origin
from ..datasets.datasets import get_dataset
from ..kit.database import upsert
from ..kit.memo import Memo
from ..tables.reports import MergedEffects
from .fits import list_fits
from .results import edition, load_fit, load_on_show
from .topic_edits import get_edits

SomeReport = TypeVar("SomeReport", bound=Report)

SIDE_BY_SIDE = 6
MAX_EXPORT_ROWS = 100_000


def _rows(report: Report) -> int:
    return 100 + sum(len(getattr(report, table) or ()) for table in report.table_names())


def _reviews_held(fit: Fit) -> int:
    """A filtered fit keeps the whole one's annotations alive, however few reviews it has."""
    return 10_000 + len(origin(fit.annotations)[0].share)


_merged: Memo[Fit] = Memo(500_000, _reviews_held)
_filtered: Memo[Fit] = Memo(500_000, _reviews_held)
_reports: Memo[Report] = Memo(50_000, _rows)


def open_fit(session: Session, fit_id: str, filters: Filters = NO_FILTERS) -> Fit:
    return _open(session, fit_id, edition(session, fit_id), get_edits(session, fit_id), filters)


def report(
    session: Session,
    fit_id: str,
    function: Callable[..., SomeReport],
    /,
    filters: Filters = NO_FILTERS,
    **parameters: Any,
) -> SomeReport:
    """`function(fit, **parameters)`. The result is shared between callers, so do not change it."""
    shown, edits = edition(session, fit_id), get_edits(session, fit_id)
    key = fit_id, shown, repr(edits), filters, function, repr(sorted(parameters.items()))
    found = _reports.get(key, lambda: function(_open(session, fit_id, shown, edits, filters), **parameters))
    return cast(SomeReport, found)


def unpaged(
    session: Session, fit_id: str, function: Callable[..., Report], /, filters: Filters = NO_FILTERS, **parameters: Any
) -> Report:
    """The report with all its rows, if it is one that comes in pages."""
    if "cursor" not in inspect.signature(function).parameters:
        return report(session, fit_id, function, filters, **parameters)
    fit = open_fit(session, fit_id, filters)
    if (total := getattr(function(fit, **parameters, limit=1), "total", 0)) > MAX_EXPORT_ROWS:
        raise LimitError(
            f"A download holds {MAX_EXPORT_ROWS:,} rows, and this one would have {total:,}. "
            "Narrow the filter, or take the Parquet export."
        )
    return function(fit, **parameters, limit=MAX_EXPORT_ROWS)


def compare_fits(session: Session, dataset_id: str, fit_ids: Sequence[str] | None = None) -> FitComparison:
    """These fits of the dataset side by side, by default the latest few that succeeded."""
    dataset = get_dataset(session, dataset_id)
    finished = [row.id for row in list_fits(session, dataset_id) if row.job.status == "succeeded"]
    chosen = tuple(fit_ids or finished[:SIDE_BY_SIDE])
    for fit_id in chosen:
        if fit_id not in finished:
            raise InputError(f"{fit_id[:40]!r} is no finished fit of this dataset. Choose from its fits.")
    found = _reports.get(
        (chosen, dataset.deletions), lambda: side_by_side((one, load_fit(session, one)) for one in chosen)
    )
    return cast(FitComparison, found)


def _open(session: Session, fit_id: str, shown: tuple[int, int], edits: Edits, filters: Filters) -> Fit:
    fitted = load_on_show(session, fit_id)
    targets = merges(fitted, edits)
    key = fit_id, shown, json.dumps(targets)
    whole = _merged.get(key, lambda: _merge(session, fit_id, fitted, targets)) if targets else fitted
    return relabel(_filtered.get((key, filters), lambda: filters.apply(whole)) if filters else whole, edits)


def _merge(session: Session, fit_id: str, fit: Fit, targets: dict[str, str]) -> Fit:
    key = {"fit_id": fit_id, "merges": json.dumps(targets)}
    if stored := session.get(MergedEffects, key):
        return merge_topics(fit, targets, unpack(stored.draws)["stars"])
    merged = merge_topics(fit, targets)
    draws = pack({"stars": merged.draws["stars"]})
    session.execute(upsert(MergedEffects).values(**key, draws=draws).on_conflict_do_nothing())
    return merged
