"""The report as a page, for those with a key and for those with a link."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session

from ...service import fits, reports, shares
from ...service.settings import get_settings
from ..access import PUBLIC, VIEWER, Db
from ..bundle import report_html
from ..context import FitPage

router = APIRouter()

UNSTORED = {"Cache-Control": "no-store"}


@router.get("/fits/{fit_id}/share", dependencies=[VIEWER])
def share_page(page: FitPage) -> HTMLResponse:
    links = shares.list_shares(page.session, page.id) if page.can_edit else []
    local = not get_settings().public_url and page.request.url.hostname in ("localhost", "127.0.0.1", "::1")
    return page.render("share.html", "share", shares=links, local=local)


@router.get("/fits/{fit_id}/report", dependencies=[VIEWER])
def report_page(page: FitPage) -> HTMLResponse:
    return HTMLResponse(report_html(page.fit, page.filters.describe(), page.dataset.name, page.api("report.html")))


@router.get("/shared/{token}", dependencies=[PUBLIC])
def shared_page(session: Db, token: str) -> HTMLResponse:
    return HTMLResponse(_shared_report(session, token, download=f"/shared/{token}/report.html"), headers=UNSTORED)


@router.get("/shared/{token}/report.html", dependencies=[PUBLIC])
def shared_file(session: Db, token: str) -> HTMLResponse:
    attachment = {"Content-Disposition": 'attachment; filename="whystars-report.html"'}
    return HTMLResponse(_shared_report(session, token), headers=UNSTORED | attachment)


def _shared_report(session: Session, token: str, download: str = "") -> str:
    share = shares.open_share(session, token)
    fit = reports.open_fit(session, share.fit, share.filters)
    return report_html(fit, share.description, fits.get_fit(session, share.fit).dataset.name, download)
