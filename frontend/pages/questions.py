"""The Ask page: any question, such as "pets", answered from the reviews that are about it."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.reports.filter_choices import filter_choices
from ...engine.reports.grouping import Measure
from ...engine.reports.questions.answers import ask, ask_places, ask_trends, question_of
from ...engine.reports.questions.view import QUESTION
from ...service.fits import reports
from ..access import VIEWER
from ..context import FitPage
from ..figures import maps, segments
from ..figures.trends import readable_period, topic_trend

router = APIRouter(dependencies=[VIEWER])

RANKED = 10


@router.get("/fits/{fit_id}/ask")
def ask_page(page: FitPage) -> HTMLResponse:
    """The question is the filter `about`, so it goes along to every other page. Here it is set against all reviews."""
    if page.filters.about is None:
        return page.render("ask.html", "ask", answer=None)
    rest, asked = page.filters.without_question(), question_of(page.filters)
    among = partial(reports.report, page.session, page.id, filters=rest)
    answer, choices = among(ask, **asked), among(filter_choices)
    course = among(ask_trends, **asked, period=readable_period(choices))
    keys = [column.key for column in choices.columns if column.distinct > 1]
    mapped = maps.best_mapped(reports.open_fit(page.session, page.id, rest).every_review)
    by = mapped or next((key for key in ("item", *keys) if key in keys), None)
    measure: Measure = "complaint" if answer.complaints else "mention"
    place_query: dict[str, Any] = {"by": by, "measure": measure}
    places = among(ask_places, **asked, **place_query, limit=300 if mapped else RANKED) if by else None
    draw = maps.place_map if mapped else segments.ranked_segments
    return page.render(
        "ask.html",
        "ask",
        answer=answer,
        rest=rest,
        asked=asked,
        subject=QUESTION,
        course=course,
        trend_figure=topic_trend(course, QUESTION) if answer.reviews and len(course.periods) > 1 else None,
        place_query=place_query,
        standing_out=[row for row in places.estimates if row.differs] if places else [],
        place_figure=draw(places, QUESTION, measure) if answer.reviews and places and places.estimates else None,
    )
