from zoneinfo import available_timezones

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from ...service.datasets import datasets
from ...service.fits import fits
from ...service.notify import webhooks
from ...service.runs import schedule_runs, schedules
from ...service.runs.schedules import ScheduleView
from ..access import VIEWER, Caller, Db
from ..fit_form import fit_options
from ..render import render

router = APIRouter(dependencies=[VIEWER])

SHOWN_RUNS = 20
USUAL = {
    "0 3 * * *": "Every night at 03:00",
    "0 3 * * MON": "Every Monday at 03:00",
    "0 3 1 * *": "The 1st of each month at 03:00",
    "0 * * * *": "Every hour",
}
EVENT_NAMES = {
    "fit.succeeded": "A fit finishes",
    "fit.failed": "A fit fails",
    "fit.promoted": "A fit becomes current",
    "alert.raised": "A complaint rises or falls",
    "alert.new_theme": "A new complaint appears",
    "alert.grave_review": "A review joins the watch list",
    "alert.theme_raised": "A theme rises or falls",
}
ZONES = sorted(available_timezones())


@router.get("/datasets/{dataset_id}/schedules")
def schedules_page(request: Request, session: Db, caller: Caller, dataset_id: str) -> HTMLResponse:
    rows = schedules.list_schedules(session, dataset_id)
    dataset = datasets.get_dataset(session, dataset_id)
    return render(
        request,
        "schedules.html",
        tab="schedules",
        dataset=dataset,
        pinned=dataset.current_fit and fits.get_fit(session, dataset.current_fit).pinned,
        schedules=[(ScheduleView.of(row), schedule_runs.list_runs(session, row.id)[:SHOWN_RUNS]) for row in rows],
        zones=ZONES,
        usual=USUAL,
        events={event: EVENT_NAMES.get(event, event) for event in webhooks.EVENTS},
        fit_options=fit_options(),
        webhooks=webhooks.list_webhooks(session) if caller.can("admin") else [],
    )
