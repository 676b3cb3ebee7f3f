"""Deletions that meet other work."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from whystars.service.datasets import datasets
from whystars.service.fits import fits
from whystars.service.fits.fits import FitJob
from whystars.service.jobs import jobs
from whystars.service.kit import database
from whystars.service.kit.errors import ConflictError
from whystars.service.tables.fits import FitRow


def new_job(session, status):
    job = jobs.enqueue(session, FitJob(fit="none"), dataset_id=datasets.create_dataset(session, "Feed").id)
    job.status = status
    return job


def test_deleting_a_dataset_waits_for_a_finishing_job_without_a_deadlock(service_on_both):
    with database.transaction() as session:
        job = new_job(session, "running")
    with ThreadPoolExecutor(1) as pool, database.transaction() as session:
        jobs.change(session, job.id, progress=0.9)
        answer = pool.submit(service_on_both.api.delete, f"/datasets/{job.dataset_id}")
        time.sleep(0.5)
        datasets.lock_dataset(session, job.dataset_id)
    assert answer.result().status_code == 204


def test_a_fit_that_is_pinned_while_its_deletion_waits_is_kept(service, monkeypatch):
    with database.transaction() as session:
        job = new_job(session, "succeeded")
        session.add(FitRow(id="old", dataset_id=job.dataset_id, job=job, settings={}, revision=0))

    def lock_after_a_pin(session, dataset_id):
        with database.transaction() as other:
            other.execute(update(FitRow).values(pinned=True))
        return datasets.lock_dataset(session, dataset_id)

    monkeypatch.setattr(fits, "lock_dataset", lock_after_a_pin)
    with pytest.raises(ConflictError, match="pinned"), database.transaction() as session:
        fits.delete_fit(session, "old")
