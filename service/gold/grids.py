"""A grid of priors as jobs: one part per cell, so that every worker can take some."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...engine.core.settings import FitSettings
from ...engine.gold.agreement import gold_set
from ...engine.gold.teaching import hold_out
from ...engine.library.grid import CellResult, GridReport, GridSettings, check_splits, rank_cells, run_cell
from ..datasets.datasets import get_dataset
from ..datasets.reviews import load_reviews
from ..fits import fits
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.database import find, transaction
from ..kit.errors import ConflictError
from ..kit.paging import Page, page_of
from ..tables.base import new_id
from ..tables.fits import FitRow
from ..tables.gold import Grid, GridCell
from ..tables.jobs import Job, Status
from . import fit_labels, samples
from .aspects import seeded_topics, with_borrowed_seeds


class GridJob(jobs.JobArguments):
    kind = "grid"
    queue = "imports"

    grid: str


class GridCellJob(jobs.JobArguments):
    kind = "grid cell"
    queue = "fits"

    grid: str
    cell: int


class GridView(BaseModel):
    id: str
    sample_id: str
    job: str
    status: Status
    error: str | None
    cells: int
    done: int = Field(description="Cells that have been fitted.")
    created_at: datetime


def request_grid(session: Session, sample_id: str, settings: GridSettings) -> Grid:
    sample = samples.get_sample(session, sample_id)
    labels = samples.labels(session, sample.id)
    check_splits(labels, settings.kind)
    encoder = fits.accepted_settings(settings.cells()[0]).encoder
    dataset, grid_id = get_dataset(session, sample.dataset_id), new_id()
    aspects = settings.aspects or with_borrowed_seeds(sample.aspects, seeded_topics(session, dataset.current_fit))
    grid = Grid(
        id=grid_id,
        sample_id=sample.id,
        job_id=jobs.enqueue(session, GridJob(grid=grid_id), dataset_id=sample.dataset_id).id,
        settings=settings.model_copy(update={"aspects": aspects, "encoder": encoder}).model_dump(),
        revision=dataset.revision,
        labels=dict(gold_set(labels, settings.kind).select("entry", "aspects").rows()),
    )
    session.add(grid)
    session.flush()
    return grid


def get_grid(session: Session, grid_id: str) -> Grid:
    return find(session, Grid, grid_id, "grid")


def describe(session: Session, grid: Grid) -> GridView:
    return GridView(
        id=grid.id,
        sample_id=grid.sample_id,
        job=grid.job_id,
        status=grid.job.status,
        error=grid.job.error,
        cells=len(GridSettings(**grid.settings).cells()),
        done=_cells_done(session, grid),
        created_at=grid.created_at,
    )


def _cells_done(session: Session, grid: Grid) -> int:
    return session.execute(select(func.count()).where(GridCell.grid_id == grid.id)).scalar_one()


def list_grids(session: Session, sample_id: str, page: Page | None = None) -> list[GridView]:
    query = select(Grid).where(Grid.sample_id == samples.get_sample(session, sample_id).id)
    rows = page_of(session, query, page, Grid.created_at, Grid.id, descending=True)
    return [describe(session, grid) for grid in rows]


def ranking(session: Session, grid_id: str) -> GridReport:
    """The ranking of the cells that are done so far."""
    grid = get_grid(session, grid_id)
    results = session.scalars(select(GridCell.result).where(GridCell.grid_id == grid.id).order_by(GridCell.number))
    return rank_cells(GridSettings(**grid.settings), [CellResult(**result) for result in results])


def fit_best(session: Session, grid_id: str) -> FitRow:
    """Queue a fit with the best cell's priors. Unlike a cell, it has the usual chains and sweeps, and uses ratings."""
    best = ranking(session, grid_id).best
    if best is None:
        raise ConflictError("No model of this grid has been fitted yet. Wait for the first.")
    settings = FitSettings.model_validate(best.model_dump(exclude={"chains", "sweeps", "use_rating"}))
    dataset_id = samples.get_sample(session, get_grid(session, grid_id).sample_id).dataset_id
    return fits.request_fit(session, dataset_id, settings, origin="grid")


def share_out(attempt: Attempt, arguments: GridJob) -> None:
    """Queue a job for each cell not yet fitted. The last of them runs this again, which finds none and succeeds."""
    with transaction() as session:
        grid = get_grid(session, arguments.grid)
        done = set(session.scalars(select(GridCell.number).where(GridCell.grid_id == grid.id)))
    cells = len(GridSettings(**grid.settings).cells())
    if parts := [GridCellJob(grid=grid.id, cell=number) for number in range(cells) if number not in done]:
        attempt.split(parts, f"Fitting {cells} models")


def fit_cell(attempt: Attempt, arguments: GridCellJob) -> None:
    with transaction() as session:
        grid = get_grid(session, arguments.grid)
        dataset_id = samples.get_sample(session, grid.sample_id).dataset_id
        reviews = load_reviews(session, dataset_id, as_of=grid.revision)
        rows = [(number, "", given, None) for number, given in grid.labels.items()]
        labels = samples.with_entries(session, grid.sample_id, rows)
        tested = fit_labels.test_reviews(session, dataset_id)
    settings, number = GridSettings(**grid.settings), arguments.cell
    cells = settings.cells()
    reviews = hold_out(reviews, tested)
    result = run_cell(reviews, labels, "inclusive", cells[number], attempt.progress)
    with attempt.finishing() as session:
        session.add(GridCell(grid_id=grid.id, number=number, result=result.model_dump(mode="json")))
        done = _cells_done(session, grid)
        stage = f"{done} of {len(cells)} models fitted"
        jobs.change(session, grid.job_id, Job.status == "running", progress=done / len(cells), stage=stage)
