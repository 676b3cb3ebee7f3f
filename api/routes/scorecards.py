from fastapi import APIRouter

from ...engine.reports.scorecards.heat_map import scorecard
from ...engine.reports.scorecards.one_segment import segment_scorecard
from ...frontend.access import EDITOR, VIEWER, Db
from ...service.kit.paging import Page
from ...service.reporting import rivals
from ...service.reporting.rivals import RivalSet
from ..listing import listing
from ..reporting import add_report

router = APIRouter(tags=["scorecards"])

add_report(router, "scorecard", scorecard)
add_report(router, "segment-scorecard", segment_scorecard)


@router.put("/datasets/{dataset_id}/rivals", dependencies=[EDITOR])
def save_rivals(session: Db, dataset_id: str, body: RivalSet) -> RivalSet:
    """Set the rivals that one segment's page opens with. An empty list forgets them."""
    return rivals.save_rivals(session, dataset_id, body)


@listing(router, "/datasets/{dataset_id}/rivals", VIEWER)
def list_rivals(session: Db, page: Page, dataset_id: str) -> list[RivalSet]:
    return rivals.list_rival_sets(session, dataset_id, page)
