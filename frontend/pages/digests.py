import calendar
from typing import get_args
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from ...engine.reports.filter_choices import filter_choices
from ...engine.result.filters import Filters
from ...service.datasets.datasets import get_dataset
from ...service.fits import reports
from ...service.fits.fits import current_fit_id
from ...service.kit.address import dashboard_address
from ...service.kit.paging import Page
from ...service.notify.digests import digests, mail
from ...service.notify.digests.digests import DigestView, NewDigest, Weekday
from ...service.notify.digests.formats import as_html
from ..access import ADMIN, VIEWER, Db
from ..render import render
from .schedules import ZONES

router = APIRouter()

SHOWN_DELIVERIES = 5
WEEKDAYS = dict(zip(get_args(Weekday), calendar.day_name, strict=True))


@router.get("/datasets/{dataset_id}/digests", dependencies=[VIEWER])
def digests_page(request: Request, session: Db, dataset_id: str) -> HTMLResponse:
    """A new digest takes the filters in the address."""
    dataset, is_admin = get_dataset(session, dataset_id), request.state.principal.can("admin")
    rows = digests.list_digests(session, dataset_id) if is_admin else []
    return render(
        request,
        "digests.html",
        tab="digests",
        dataset=dataset,
        digests=[
            (DigestView.of(row), digests.list_deliveries(session, row.id, Page(limit=SHOWN_DELIVERIES))) for row in rows
        ],
        blank=NewDigest(quotes=True, grave_at_once=True, filters=Filters.from_form(request.query_params.multi_items())),
        choices=reports.report(session, dataset.current_fit, filter_choices) if dataset.current_fit else None,
        mail_problem=None if mail.is_set_up() else mail.NOT_SET_UP,
        has_links=bool(dashboard_address()),
        weekdays=WEEKDAYS,
        zones=ZONES,
    )


@router.get("/digests/{digest_id}/preview", dependencies=[ADMIN])
def preview_page(session: Db, digest_id: str) -> HTMLResponse:
    """The e-mail itself."""
    return HTMLResponse(as_html(digests.preview(session, digest_id)))


@router.get("/datasets/{dataset_id}/results", dependencies=[VIEWER])
@router.get("/datasets/{dataset_id}/results/{page:path}", dependencies=[VIEWER])
def current_results(request: Request, session: Db, dataset_id: str, page: str = "") -> RedirectResponse:
    """Where a digest's links lead. They outlast the fit that it was written from, which may be pruned."""
    path = f"/fits/{current_fit_id(session, dataset_id)}/{quote(page)}".rstrip("/")
    return RedirectResponse(path + (f"?{request.url.query}" if request.url.query else ""), 303)
