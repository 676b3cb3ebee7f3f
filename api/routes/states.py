from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from ...engine.reports.change import what_changed
from ...engine.reports.segments import segment_estimates
from ...frontend.access import EDITOR, VIEWER, Db
from ...service.kit.paging import Page
from ...service.reporting import measures
from ...service.reporting.measures import AddedMeasures, MeasureView
from ..listing import listing
from ..reporting import add_report

router = APIRouter(tags=["states and changes"])

add_report(router, "states", segment_estimates)
add_report(router, "outside", measures.outside)
add_report(router, "changes", what_changed)


@router.post("/datasets/{dataset_id}/measures", status_code=201, dependencies=[EDITOR])
def add_measures(
    session: Db,
    dataset_id: str,
    file: UploadFile,
    value: Annotated[str | None, Form(description="The measure's column. By default, all columns of numbers.")] = None,
    error: Annotated[str | None, Form(description="The column of its standard errors.")] = None,
    state: Annotated[str | None, Form(description="The column of states.")] = None,
) -> AddedMeasures:
    """Upload a table with one row per state. Each measure replaces any of the same name."""
    return measures.add_measures(session, dataset_id, file.file, value, error, state)


@listing(router, "/datasets/{dataset_id}/measures", VIEWER)
def list_measures(session: Db, page: Page, dataset_id: str) -> list[MeasureView]:
    return measures.list_measures(session, dataset_id, page)


@router.delete("/measures/{measure_id}", status_code=204, dependencies=[EDITOR])
def delete_measure(session: Db, measure_id: str) -> None:
    measures.delete_measure(session, measure_id)
