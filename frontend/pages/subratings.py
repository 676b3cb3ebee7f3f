from typing import Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.core.errors import InputError
from ...engine.reports.filter_choices import filter_choices
from ...engine.reports.subratings import subratings
from ...service.fits import reports
from ..access import VIEWER
from ..context import FitPage
from ..figures.subratings import profile

router = APIRouter(dependencies=[VIEWER])


@router.get("/fits/{fit_id}/subratings")
def subratings_page(
    page: FitPage, show: str | None = None, split: Literal["held-out", "paper"] = "held-out"
) -> HTMLResponse:
    try:
        report, problem = page.report(subratings, split=split), None
    except InputError as error:
        report, problem = page.report(subratings), str(error)
    # Items are set against all the fit's reviews, whatever the filters.
    unfiltered = page.unfiltered_report(subratings, limit=1) if page.filters else report
    benchmark = {row.subrating: row for row in unfiltered.profiles if row.item is None}
    items = {row.item: row.reviews for row in report.profiles}
    if page.filters and len(items) == 2 and len(set(items.values())) == 1:
        del items[None]  # These reviews are those of the one item.
    item, profiled = show if show and show in items else next(filter(None, items), None), report
    problem_with_item = None
    if show and show not in items:  # It is not among the most reviewed, so it gets a report of its own.
        own = reports.report(page.session, page.id, subratings, page.filters.narrow("item", show))
        if named := next((row.item for row in own.profiles if row.item), None):
            item, profiled = named, own
        else:
            problem_with_item = f"No review here is of “{show}”. Choose from the list, or widen the filter."
    return page.render(
        "subratings.html",
        tab="subratings",
        report=report,
        problem=problem,
        items=items,
        benchmark=benchmark,
        item=item,
        choices=page.report(filter_choices),
        problem_with_item=problem_with_item,
        scores={(row.item, row.subrating): row for row in report.profiles},
        errors={(row.method, row.subrating): row.rmse for row in report.errors},
        figure=profile(profiled, item, list(benchmark.values()), bool(page.filters)) if items else None,
    )
