from fastapi import APIRouter

from ...engine.result.filters import Filters
from ...frontend.access import EDITOR, VIEWER, Db
from ...service.kit.paging import USUAL_LIMIT, Page
from ...service.watch import grave_reviews, watches
from ...service.watch.grave_reviews import GraveMark, GraveReview, Status
from ...service.watch.watches import NewWatch, WatchView
from ..listing import listing

router = APIRouter(tags=["watch list"])


@listing(router, "/datasets/{dataset_id}/grave-reviews", VIEWER, usual_limit=USUAL_LIMIT)
def list_grave_reviews(
    session: Db, page: Page, dataset_id: str, filters: Filters, status: Status | None = None
) -> list[GraveReview]:
    """What the watch list has found, the last find first."""
    return grave_reviews.list_grave_reviews(session, dataset_id, filters, status, page)


@router.patch("/grave-reviews/{grave_id}", dependencies=[EDITOR])
def mark_grave_review(session: Db, grave_id: str, body: GraveMark) -> GraveReview:
    """Mark it as handled or mistaken, or open it again."""
    return grave_reviews.mark(session, grave_id, body.status)


@listing(router, "/datasets/{dataset_id}/watches", VIEWER)
def list_watches(session: Db, page: Page, dataset_id: str) -> list[WatchView]:
    """The built-in kinds, and the sentences that were added."""
    return watches.list_watches(session, dataset_id, page)


@router.post("/datasets/{dataset_id}/watches", status_code=201, dependencies=[EDITOR])
def add_watch(session: Db, dataset_id: str, body: NewWatch) -> WatchView:
    """Watch for reviews that say what this sentence says, in any words or language."""
    return watches.add_watch(session, dataset_id, body)


@router.delete("/watches/{watch_id}", status_code=204, dependencies=[EDITOR])
def delete_watch(session: Db, watch_id: str) -> None:
    """Stop watching for a sentence, and forget what it found."""
    watches.delete_watch(session, watch_id)
