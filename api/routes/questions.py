from fastapi import APIRouter

from ...engine.reports.questions.answers import ask, ask_places, ask_sentences, ask_trends
from ...frontend.access import EDITOR, Db
from ...service.fits import next_settings
from ...service.fits.next_settings import NewAspect
from ...service.jobs.jobs import Accepted
from ..reporting import add_report

router = APIRouter(tags=["questions"])

add_report(router, "ask", ask)
add_report(router, "ask-sentences", ask_sentences)
add_report(router, "ask-trends", ask_trends)
add_report(router, "ask-places", ask_places)


@router.post("/fits/{fit_id}/aspects", status_code=202, dependencies=[EDITOR])
def add_aspect(session: Db, fit_id: str, body: NewAspect) -> Accepted:
    """Fit again, starting from this fit, with one more aspect. Later fits keep it."""
    row = next_settings.refit_with_aspect(session, fit_id, body)
    return Accepted(id=row.id, job=row.job_id)
