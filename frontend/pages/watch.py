"""The watch list: the grave reviews, and what the dataset is watched for."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...service.watch.grave_reviews import Status
from ..access import VIEWER
from ..context import FitPage
from ..watch_list import WatchList

router = APIRouter(dependencies=[VIEWER])


@router.get("/fits/{fit_id}/watch")
def watch_page(page: FitPage, status: Status = "open", kind: str = "", start: int = 0) -> HTMLResponse:
    return page.render("watch.html", "watch", watch=WatchList(page, status), kind=kind, start=max(start, 0))
