"""From a file to a fit: the datasets, their uploads and fits, and a job's progress."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ...service.datasets import datasets, deletions, reviews, uploads
from ...service.datasets.import_jobs import ImportJob
from ...service.datasets.sources.sources import failing_sources
from ...service.datasets.uploads import UploadView
from ...service.fits import fits, reports
from ...service.fits.fits import FitJob, FitView
from ...service.jobs import jobs
from ...service.kit.paging import USUAL_LIMIT, Page
from ...service.notify.digests.sending import DigestJob
from ...service.notify.webhooks import WebhookJob
from ..access import VIEWER, Db
from ..fit_form import carried_settings, fit_options
from ..render import render
from .site import local_path

router = APIRouter(dependencies=[VIEWER])


@router.get("/")
def datasets_page(request: Request, session: Db) -> HTMLResponse:
    open_jobs = jobs.list_jobs(session, only_open=True)
    messages = WebhookJob.kind, DigestJob.kind
    working = [job for job in open_jobs if job.status != "needs_input" and job.kind not in messages]
    return render(request, "datasets.html", datasets=datasets.list_datasets(session), working=working)


@router.get("/datasets/{dataset_id}")
def dataset_page(request: Request, session: Db, dataset_id: str) -> HTMLResponse:
    open_jobs = jobs.list_jobs(session, dataset_id, only_open=True)
    return render(
        request,
        "dataset.html",
        tab="dataset",
        dataset=datasets.get_dataset(session, dataset_id),
        uploads=[UploadView.of(upload) for upload in uploads.list_uploads(session, dataset_id)],
        failing_sources=failing_sources(session, dataset_id),
        deletions=deletions.list_deletions(session, dataset_id, Page(limit=USUAL_LIMIT)),
        fits=[FitView.of(row) for row in fits.list_fits(session, dataset_id)],
        working=[job for job in open_jobs if job.kind in (FitJob.kind, ImportJob.kind)],
        carried_settings=carried_settings(session, dataset_id),
        fit_options=fit_options(),
    )


@router.get("/datasets/{dataset_id}/fits")
def side_by_side_page(request: Request, session: Db, dataset_id: str) -> HTMLResponse:
    return render(
        request,
        "side_by_side.html",
        tab="fits",
        dataset=datasets.get_dataset(session, dataset_id),
        report=reports.compare_fits(session, dataset_id),
        created={row.id: row.created_at for row in fits.list_fits(session, dataset_id)},
    )


@router.get("/uploads/{upload_id}")
def upload_page(request: Request, session: Db, upload_id: str) -> HTMLResponse:
    row = uploads.get_upload(session, upload_id)
    upload = UploadView.of(row)
    return render(
        request,
        "upload.html",
        tab="dataset",
        dataset=datasets.get_dataset(session, row.dataset_id),
        upload=upload,
        job=row.job,
        first=reviews.first_reviews(session, row) if upload.status == "succeeded" and not upload.undone else [],
        carried_settings=carried_settings(session, row.dataset_id),
        fit_options=fit_options(),
    )


@router.get("/jobs/{job_id}")
def job_page(request: Request, session: Db, job_id: str, then: str = "") -> Response:
    """Once the job has succeeded this leads to `then`, or to the fit that it made."""
    job = jobs.get_job(session, job_id)
    if job.kind == ImportJob.kind:
        return RedirectResponse(f"/uploads/{ImportJob.of(job).upload}", 303)
    if job.status == "succeeded" and (then or job.kind == FitJob.kind):
        return RedirectResponse(local_path(then) if then else f"/fits/{FitJob.of(job).fit}", 303)
    dataset = datasets.get_dataset(session, job.dataset_id) if job.dataset_id else None
    return render(request, "job.html", tab="dataset", job=job, dataset=dataset)
