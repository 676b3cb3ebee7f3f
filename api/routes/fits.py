from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from ...engine.core.settings import FitSettings
from ...engine.reports.summary import Summary
from ...engine.text.aspect_packs import load_pack, pack_names
from ...engine.text.aspects import seeds_of
from ...frontend.access import EDITOR, VIEWER, Db
from ...service.datasets.reviews import ReviewIn
from ...service.fits import fits, reports, results
from ...service.fits.fits import FitView
from ...service.jobs.jobs import Accepted
from ...service.kit.paging import Page
from ..listing import listing
from ..scored import Scored, scores_response

router = APIRouter(tags=["fits"])

PACKS = {"hotels": {"service": ["staff", "reception"]}}


@router.get("/aspect-packs", dependencies=[VIEWER])
def get_aspect_packs() -> Annotated[dict[str, dict[str, list[str]]], Field(examples=[PACKS])]:
    """The built-in packs that a fit's `aspects` can name, each with its seed words by aspect id."""
    return {name: seeds_of(load_pack(name).aspects) for name in pack_names()}


@router.post("/datasets/{dataset_id}/fits", status_code=202, dependencies=[EDITOR])
def start_fit(session: Db, dataset_id: str, settings: FitSettings | None = None) -> Accepted:
    """Fit the reviews that the dataset has now. When the job succeeds, the fit becomes the current one."""
    row = fits.request_fit(session, dataset_id, settings or FitSettings())
    return Accepted(id=row.id, job=row.job_id)


@listing(router, "/datasets/{dataset_id}/fits", VIEWER)
def list_fits(session: Db, page: Page, dataset_id: str) -> list[FitView]:
    """Every fit of the dataset, newest first."""
    return [FitView.of(row) for row in fits.list_fits(session, dataset_id, page)]


@router.get("/fits/{fit_id}", dependencies=[VIEWER])
def get_fit(session: Db, fit_id: str) -> FitView:
    return FitView.of(fits.get_fit(session, fit_id))


@router.delete("/fits/{fit_id}", status_code=204, dependencies=[EDITOR])
def delete_fit(session: Db, fit_id: str) -> None:
    """Delete a fit that has ended and is not the current one."""
    fits.delete_fit(session, fit_id)


@router.get("/fits/{fit_id}/summary", dependencies=[VIEWER])
def get_summary(session: Db, fit_id: str) -> Summary:
    """The same document as the `summary.json` of `whystars fit`."""
    return reports.fit_summary(session, fit_id)


@router.post("/fits/{fit_id}/score", dependencies=[VIEWER], response_model=list[Scored])
def score_with_fit(session: Db, fit_id: str, reviews: list[ReviewIn]) -> Response:
    """Each review's predicted rating, aspects and sub-ratings, in order, as `whystars score` prints them."""
    return scores_response(results.score(session, fit_id, reviews))


@router.post("/datasets/{dataset_id}/score", dependencies=[VIEWER], response_model=list[Scored])
def score_with_current_fit(session: Db, dataset_id: str, reviews: list[ReviewIn]) -> Response:
    """The same, from the dataset's current fit."""
    return scores_response(results.score(session, fits.current_fit_id(session, dataset_id), reviews))
