"""A spot check of one topic or theme: its start, and its sentences one at a time."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.gold.spot_checks import SIZE, Claim, subject_of
from ...service.gold import spot_checks
from ...service.kit.errors import NotFoundError
from ..access import EDITOR
from ..context import FitPage

router = APIRouter(dependencies=[EDITOR])


@router.get("/fits/{fit_id}/spot-check")
def start_page(page: FitPage, topic: str = "", theme: str = "", claim: Claim | None = None) -> HTMLResponse:
    subject = subject_of(page.record, topic, theme, claim)
    return page.render("spot_check_start.html", "gold", subject=subject, size=SIZE)


@router.get("/fits/{fit_id}/spot-checks/{check_id}")
def check_page(page: FitPage, check_id: str) -> HTMLResponse:
    row = spot_checks.get_check(page.session, check_id)
    if row.fit_id != page.id:
        raise NotFoundError("This spot check is of another fit. Open it from that fit's Gold sets page.")
    check = spot_checks.describe(page.session, row)
    questions = [question.model_dump() for question in check.questions]
    return page.render("spot_check.html", "gold", check=check, questions=questions, size=SIZE)
