from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from ...service.datasets.datasets import get_dataset
from ...service.datasets.sources.kinds import TITLES
from ...service.datasets.sources.sources import SourceView, list_sources
from ...service.runs.schedules import list_schedules
from ..access import VIEWER, Db
from ..render import render

router = APIRouter(dependencies=[VIEWER])


@router.get("/datasets/{dataset_id}/sources")
def sources_page(request: Request, session: Db, dataset_id: str) -> HTMLResponse:
    return render(
        request,
        "sources.html",
        tab="sources",
        dataset=get_dataset(session, dataset_id),
        sources=[(SourceView.of(row), row.job) for row in list_sources(session, dataset_id)],
        is_scheduled=any(row.next_run_at for row in list_schedules(session, dataset_id)),
        titles=TITLES,
    )
