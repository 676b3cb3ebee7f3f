from fastapi import APIRouter

from ...frontend.access import EDITOR, VIEWER, Db
from ...service.datasets import datasets
from ...service.jobs import jobs
from ...service.jobs.jobs import JobView
from ...service.kit.paging import USUAL_LIMIT, Page
from ...service.registry import RUNNER
from ..listing import listing

router = APIRouter(tags=["jobs"])


@listing(router, "/jobs", VIEWER, usual_limit=USUAL_LIMIT)
def list_all_jobs(session: Db, page: Page, open: bool = False) -> list[JobView]:
    """The jobs of every dataset, newest first. With `open`, those that have not ended."""
    return [JobView.model_validate(job) for job in jobs.list_jobs(session, None, page, only_open=open)]


@listing(router, "/datasets/{dataset_id}/jobs", VIEWER, usual_limit=USUAL_LIMIT)
def list_jobs(session: Db, page: Page, dataset_id: str, open: bool = False) -> list[JobView]:
    """Newest first. With `open`, those that have not ended."""
    rows = jobs.list_jobs(session, datasets.get_dataset(session, dataset_id).id, page, only_open=open)
    return [JobView.model_validate(job) for job in rows]


@router.get("/jobs/{job_id}", dependencies=[VIEWER])
def get_job(session: Db, job_id: str) -> JobView:
    return JobView.model_validate(jobs.get_job(session, job_id))


@router.post("/jobs/{job_id}/cancel", status_code=202, dependencies=[EDITOR])
def cancel_job(session: Db, job_id: str) -> JobView:
    return JobView.model_validate(RUNNER.cancel(session, job_id))
