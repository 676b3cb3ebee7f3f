"""The report as a page, for those with a key and for those with a link."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...service.fits import fits, reports
from ...service.gold.spot_checks import list_checks
from ...service.kit.errors import NotFoundError
from ...service.kit.settings import get_settings
from ...service.reporting import shares
from ..access import PUBLIC, VIEWER, Db
from ..bundle import report_page
from ..context import FitPage
from ..shared_scorecard import scorecard_page

router = APIRouter()


@router.get("/fits/{fit_id}/share", dependencies=[VIEWER])
def share_page(page: FitPage) -> HTMLResponse:
    links = shares.list_shares(page.session, page.dataset.id) if page.can_edit else []
    local = not get_settings().public_url and page.request.url.hostname in ("localhost", "127.0.0.1", "::1")
    return page.render("share.html", "share", shares=links, local=local)


@router.get("/fits/{fit_id}/report", dependencies=[VIEWER])
def own_report_page(page: FitPage) -> HTMLResponse:
    values = {"scope": page.filters.describe(), "title": page.dataset.name, "download": page.api("report.html")}
    return HTMLResponse(page.report(report_page, checks=page.checks, **values).html)


@router.get("/shared/{token}", dependencies=[PUBLIC])
def shared_page(session: Db, token: str) -> HTMLResponse:
    return HTMLResponse(_shared_html(session, token, download=f"/shared/{token}/report.html"))


@router.get("/shared/{token}/report.html", dependencies=[PUBLIC])
def shared_file(session: Db, token: str) -> HTMLResponse:
    attachment = {"Content-Disposition": 'attachment; filename="whystars-report.html"'}
    return HTMLResponse(_shared_html(session, token, download=""), headers=attachment)


def _shared_html(session: Db, token: str, download: str) -> str:
    """The light page, or without `download` the whole file. Each is cached, so its readers share one rendering."""
    share, snapshot = shares.open_share(session, token)
    if share.scorecard and not download:
        raise NotFoundError("This link shows one page, and has no file. Print the page to keep it.")
    checks = list_checks(session, share.fit, reports.open_fit(session, share.fit, snapshot=snapshot).record)
    if share.scorecard:
        shown = {"shared": share.scorecard, "applied": share.filters, "checks": checks}
        return reports.report(session, share.fit, scorecard_page, share.filters, snapshot, **shown).html
    values = {"scope": share.description, "title": fits.get_fit(session, share.fit).dataset.name, "download": download}
    return reports.report(session, share.fit, report_page, share.filters, snapshot, checks=checks, **values).html
