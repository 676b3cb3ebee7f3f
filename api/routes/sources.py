from fastapi import APIRouter

from ...frontend.access import ADMIN, EDITOR, VIEWER, Db
from ...service.datasets.sources import pulls, sources
from ...service.datasets.sources.kinds import NewSource
from ...service.datasets.sources.pulls import NewPull
from ...service.datasets.sources.sources import SourceChange, SourceView
from ...service.jobs.jobs import Accepted
from ...service.kit.paging import Page
from ..listing import listing

router = APIRouter(tags=["sources"])


@router.post("/datasets/{dataset_id}/sources", status_code=201, dependencies=[ADMIN])
def create_source(session: Db, dataset_id: str, source: NewSource) -> SourceView:
    """Pull reviews from here, on demand and before each scheduled run. No answer ever shows its secrets."""
    return SourceView.of(sources.create_source(session, dataset_id, source.root))


@listing(router, "/datasets/{dataset_id}/sources", VIEWER, without=["gaps"])
def list_sources(session: Db, page: Page, dataset_id: str) -> list[SourceView]:
    return [SourceView.of(row) for row in sources.list_sources(session, dataset_id, page)]


@router.get("/sources/{source_id}", dependencies=[VIEWER])
def get_source(session: Db, source_id: str) -> SourceView:
    """How its last pull went, and any reviews that the service would not give."""
    return SourceView.of(sources.get_source(session, source_id))


@router.patch("/sources/{source_id}", dependencies=[ADMIN])
def change_source(session: Db, source_id: str, change: SourceChange) -> SourceView:
    """Pause or resume it, or replace its secrets."""
    return SourceView.of(sources.change_source(session, source_id, change))


@router.delete("/sources/{source_id}", status_code=204, dependencies=[ADMIN])
def delete_source(session: Db, source_id: str) -> None:
    """Its reviews stay."""
    pulls.delete_source(session, source_id)


@router.post("/sources/{source_id}/pulls", status_code=202, dependencies=[EDITOR])
def pull_source(session: Db, source_id: str, pull: NewPull | None = None) -> Accepted:
    """Fetch and import what is new. If a pull is under way, the answer names that one."""
    job = pulls.start_pull(session, source_id, everything=bool(pull and pull.everything))
    return Accepted(id=source_id, job=job.id)
