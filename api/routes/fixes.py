from fastapi import APIRouter, Response

from ...engine.reports.fixes import FixResult
from ...frontend.access import EDITOR, VIEWER, Db
from ...frontend.downloads import Format, table_file, table_route
from ...service.kit.paging import Page
from ...service.reporting import fixes
from ...service.reporting.fixes import FixView, NewFix
from ..listing import listing

router = APIRouter(tags=["fixes"])


@router.post("/datasets/{dataset_id}/fixes", status_code=201, dependencies=[EDITOR])
def add_fix(session: Db, dataset_id: str, body: NewFix) -> FixView:
    """Record what was done to stop a complaint, where, and from when."""
    return fixes.add_fix(session, dataset_id, body)


@listing(router, "/datasets/{dataset_id}/fixes", VIEWER)
def list_fixes(session: Db, page: Page, dataset_id: str) -> list[FixView]:
    return fixes.list_fixes(session, dataset_id, page)


@router.get("/fixes/{fix_id}", dependencies=[VIEWER])
def get_fix(session: Db, fix_id: str) -> FixView:
    return fixes.get_fix(session, fix_id)


@router.get("/fixes/{fix_id}/result", dependencies=[VIEWER])
def get_fix_result(session: Db, fix_id: str) -> FixResult:
    """Whether the fix worked, by the dataset's current fit."""
    return fixes.result_of(session, fixes.get_fix(session, fix_id))


@router.get("/fixes/{fix_id}/result/{table}.{format}", dependencies=[VIEWER], **table_route(FixResult))
def download_fix_result(session: Db, fix_id: str, table: str, format: Format) -> Response:
    fix = fixes.get_fix(session, fix_id)
    return table_file(fixes.result_of(session, fix), table, format, fix.name)


@router.delete("/fixes/{fix_id}", status_code=204, dependencies=[EDITOR])
def delete_fix(session: Db, fix_id: str) -> None:
    fixes.delete_fix(session, fix_id)
