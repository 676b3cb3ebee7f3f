from fastapi import APIRouter

from ...frontend.access import EDITOR, VIEWER, Db
from ...service import datasets, jobs
from ...service.jobs import JobView

router = APIRouter(tags=["jobs"])


@router.get("/datasets/{dataset_id}/jobs", dependencies=[VIEWER])
def list_jobs(session: Db, dataset_id: str) -> list[JobView]:
    """The newest hundred jobs."""
    return [
        JobView.model_validate(job) for job in jobs.list_jobs(session, datasets.get_dataset(session, dataset_id).id)
    ]


@router.get("/jobs/{job_id}", dependencies=[VIEWER])
def get_job(session: Db, job_id: str) -> JobView:
    return JobView.model_validate(jobs.get_job(session, job_id))


@router.post("/jobs/{job_id}/cancel", status_code=202, dependencies=[EDITOR])
def cancel_job(session: Db, job_id: str) -> JobView:
    return JobView.model_validate(jobs.cancel(session, job_id))
