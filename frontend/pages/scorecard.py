"""The Scorecard, and the page for the manager of one of its rows."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ...engine.core.errors import InputError
from ...engine.core.record import MIN_REVIEWS
from ...engine.reports.filter_choices import FilterChoices, filter_choices
from ...engine.reports.scorecards.heat_map import Across, RankBy, scorecard
from ...engine.reports.scorecards.lookup import column_values, known_values
from ...engine.reports.scorecards.one_segment import MOST_RIVALS, segment_scorecard
from ...service.reporting import rivals
from ..access import VIEWER
from ..context import FitContext, FitPage
from ..figures.scorecard import heat

router = APIRouter(dependencies=[VIEWER])

ROWS = 25


@router.get("/fits/{fit_id}/scorecard")
def scorecard_page(
    page: FitPage,
    by: str = "",
    across: Across | None = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = ROWS,
    rank_by: RankBy = "total",
) -> HTMLResponse:
    choices = page.report(filter_choices)
    by = by or _first_column(choices)
    report = page.report(scorecard, by=by, across=across, limit=limit, rank_by=rank_by) if by else None
    return page.render("scorecard.html", "scorecard", choices=choices, report=report, heat=report and heat(report))


def _first_column(choices: FilterChoices) -> str:
    """Items if several have enough reviews to be ranked, and otherwise the first column of which that is true."""
    keys = sorted((column.key for column in choices.columns), key=lambda key: key != "item")
    rankable = (key for key in keys if sum(choice.reviews >= MIN_REVIEWS for choice in choices.of(key)) > 1)
    return next(rankable, next(iter(keys), ""))


@router.get("/fits/{fit_id}/scorecard/row")
def row_page(
    page: FitPage,
    segment: str = "",
    by: str = "item",
    rival: Annotated[tuple[str, ...], Query()] = (),
    chosen: bool = False,
) -> Response:
    """The rivals are the saved ones, unless the address names some, or says with `chosen` that it names none."""
    if not segment.strip():
        return RedirectResponse(page.url("scorecard", by=None if by == "item" else by), 303)
    if len(rival) > MOST_RIVALS:
        raise InputError(f"A page holds {MOST_RIVALS} rivals. Untick one before you add another.")
    column, segment = _completed(page, by, segment)
    saved = rivals.saved_rivals(page.session, page.dataset.id, column, segment)
    wanted = [_completed(page, by, name)[1] for name in filter(None, rival)] if rival or chosen else saved
    in_view = known_values(page.fit, column, wanted)
    has_reviews = known_values(page.fit, column, [segment])
    return page.render(
        "scorecard_row.html",
        "scorecard",
        report=page.report(segment_scorecard, segment=segment, by=by, rival=in_view) if has_reviews else None,
        choices=page.report(filter_choices),
        column=column,
        segment=segment,
        saved=saved,
        wanted=list(dict.fromkeys(wanted)),
        in_view=in_view,
    )


def _completed(page: FitContext, by: str, typed: str) -> tuple[str, str]:
    """The column's key, and the value that was meant: the same text, or else the only one that holds it."""
    found = page.unfiltered_report(column_values, column=by, q=typed)
    if not found.total:
        raise InputError(f"Nothing here is called “{typed[:200]}”. Type a part of the name, and choose from the list.")
    first = found.values[0]
    if found.total > 1 and first.value.strip().lower() != typed.strip().lower():
        raise InputError(f"{found.total:,} names hold “{typed[:200]}”. Choose one from the list.")
    return first.column, first.value
