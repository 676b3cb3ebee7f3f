from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from ...engine.gold.correction import CorrectedDrivers
from ...engine.gold.spot_checks import SpotScore
from ...frontend.access import EDITOR, VIEWER, Db
from ...frontend.downloads import Format, table_file, table_route
from ...service.fits import reports
from ...service.gold import corrected, spot_checks
from ...service.kit.paging import Page
from ..idempotency import NO_STORE
from ..listing import listing
from ..reporting import filter_parameters, read_filters

router = APIRouter(tags=["gold sets and sub-ratings"])

Answers = Annotated[list[spot_checks.SpotAnswer], Body(max_length=spot_checks.MAX_SENTENCES)]


@router.post("/fits/{fit_id}/spot-checks", status_code=201, dependencies=[EDITOR, NO_STORE])
def start_spot_check(session: Db, fit_id: str, body: spot_checks.NewSpotCheck) -> spot_checks.SpotCheckView:
    """Draw 20 random sentences of a topic or theme. An unfinished check comes back, and a finished one gets 20 more."""
    return spot_checks.describe(session, spot_checks.start_check(session, fit_id, body))


@listing(router, "/fits/{fit_id}/spot-checks", VIEWER)
def list_spot_checks(session: Db, page: Page, fit_id: str) -> list[SpotScore]:
    """Each check's precision, the newest first."""
    return spot_checks.list_checks(session, fit_id, reports.open_fit(session, fit_id).record, page)


@router.get("/spot-checks/{check_id}", dependencies=[VIEWER])
def get_spot_check(session: Db, check_id: str) -> spot_checks.SpotCheckView:
    return spot_checks.describe(session, spot_checks.get_check(session, check_id))


@router.post("/spot-checks/{check_id}/answers", dependencies=[EDITOR, NO_STORE])
def answer_spot_check(session: Db, check_id: str, body: Answers) -> spot_checks.SpotCheckView:
    """They score this fit, and teach the dataset's later ones."""
    return spot_checks.save_answers(session, check_id, body)


@router.delete("/spot-checks/{check_id}", status_code=204, dependencies=[EDITOR])
def delete_spot_check(session: Db, check_id: str) -> None:
    spot_checks.delete_check(session, check_id)


@router.get("/fits/{fit_id}/corrected-drivers", dependencies=[VIEWER], openapi_extra=filter_parameters())
def get_corrected_drivers(request: Request, session: Db, fit_id: str) -> CorrectedDrivers:
    """Reach and gain, corrected for mistakes in reading by the dataset's largest labelled sample with polarity."""
    return corrected.correct_fit(session, fit_id, read_filters(request)[0])


@router.get(
    "/fits/{fit_id}/corrected-drivers/{table}.{format}",
    dependencies=[VIEWER],
    openapi_extra=filter_parameters(),
    **table_route(CorrectedDrivers),
)
def download_corrected_drivers(request: Request, session: Db, fit_id: str, table: str, format: Format) -> Response:
    return table_file(get_corrected_drivers(request, session, fit_id), table, format, "corrected drivers")
