"""Fits as jobs, in this process."""

from importlib.metadata import version

import pytest
from sqlalchemy import func, select, text

from support.scenes import check_main_job, checkpoints, demo_csv, same_draws, start_fit
from support.servers import configured, fit, upload
from whystars import Fit
from whystars.engine.core import mapped
from whystars.engine.fitting.large import shards
from whystars.service.fits import reports
from whystars.service.jobs import processes
from whystars.service.kit.database import transaction
from whystars.service.registry import RUNNER
from whystars.service.runs import fit_jobs
from whystars.service.tables.blobs import Blob
from whystars.service.tables.jobs import Job, Process

SHORT = {"chains": 2, "sweeps": 40}


@pytest.fixture
def dataset(service):
    return upload(service, demo_csv(400))


def test_a_fit_is_recorded_and_its_summary_is_in_plain_tables(service_on_both):
    api = service_on_both.api
    dataset = upload(service_on_both, demo_csv(400))
    fit_id = fit(service_on_both, dataset, seed=2**63 - 1)
    check_main_job(service_on_both, dataset, fit_id, 400)
    [listed] = api.get(f"/datasets/{dataset}/fits").json()
    assert (listed["status"], listed["current"], listed["reviews"]) == ("succeeded", True, 400)
    assert (listed["version"], listed["settings"]["seed"]) == (version("whystars"), 2**63 - 1)
    summary = api.get(f"/fits/{fit_id}/summary").json()
    with transaction() as session:
        assert Fit.of(reports.open_fit(session, fit_id)).summary().model_dump(mode="json") == summary
        drivers = session.execute(text("SELECT topic, kind, stars FROM fit_drivers")).all()
        words = session.execute(text("SELECT topic, word FROM fit_words WHERE rank = 1")).all()
        states = session.execute(text("SELECT DISTINCT state, reviews FROM fit_states")).all()
    assert set(drivers) == {(one["topic"], one["kind"], one["stars"]) for one in summary["drivers"]}
    assert set(words) == {(one["id"], one["words"][0]) for one in summary["topics"]}
    assert set(states) == {(one["state"], one["reviews"]) for one in summary["states"]}
    assert checkpoints(fit_id) == []


def test_what_cannot_work_is_refused_before_any_job(service, dataset):
    empty = service.api.post("/datasets", json={"name": "empty"}).json()["id"]
    assert service.api.post(f"/datasets/{empty}/fits").status_code == 409
    assert service.api.post(f"/datasets/{empty}/score", json=[{"text": "Fine."}]).status_code == 409
    for body in ({"aspects": "no-such-pack"}, {"topics": 129}, {"sweps": 3}):
        assert service.api.post(f"/datasets/{dataset}/fits", json=body).status_code == 422
    assert service.api.get(f"/datasets/{dataset}/fits").json() == []
    fit_id, _ = start_fit(service, dataset)
    assert "Wait for it" in service.api.get(f"/fits/{fit_id}/summary").json()["detail"]


def test_an_upload_after_the_request_does_not_change_the_fit(service, dataset):
    before = fit(service, dataset)
    during, job = start_fit(service, dataset, **SHORT)
    accepted = service.api.post(f"/datasets/{dataset}/uploads", files={"file": ("more.csv", demo_csv(100, 1))})
    RUNNER.run_job(accepted.json()["job"])
    assert service.api.get(f"/datasets/{dataset}").json()["reviews"] == 500
    service.wait(job)
    assert same_draws(before, during)
    assert not same_draws(before, fit(service, dataset))


def test_a_resumed_fit_repeats_no_finished_piece_and_gives_the_same_draws(service, dataset, monkeypatch):
    unbroken, saved, save = fit(service, dataset), [], fit_jobs.LoadedFit.save
    monkeypatch.setattr(
        fit_jobs.LoadedFit, "save", lambda loaded, name, data: (saved.append(name), save(loaded, name, data))
    )
    resumed, job = start_fit(service, dataset, **SHORT)
    RUNNER.run_job(job, stopping=lambda: "round-0-0" in saved)
    assert service.api.get(f"/jobs/{job}").json()["status"] == "queued"
    assert checkpoints(resumed)
    service.wait(job)
    assert saved.count("round-0-0") == saved.count("start-0") == 1
    assert same_draws(unbroken, resumed)


def test_chains_are_shared_with_an_idle_worker_and_give_the_same_draws(service, dataset):
    alone = fit(service, dataset)
    with transaction() as session:
        session.add(Process(name="another:1", duty="fits"))
        session.flush()
        assert processes.idle_slots(session, "fits") == 1
    shared = fit(service, dataset)
    with transaction() as session:
        parts = session.scalars(select(Job.arguments).where(Job.parent_id.is_not(None))).all()
    assert [len(part["pieces"]) for part in parts] == [1] * 4
    assert same_draws(alone, shared)


def test_a_sample_is_refused_at_once_for_a_model_that_takes_none(service, dataset):
    answer = service.api.post(f"/datasets/{dataset}/fits", json={"model": "lda", "sample": 1_000})
    assert answer.status_code == 422
    assert "learns from every review" in answer.json()["detail"]


def test_shards_are_shared_and_resumed_and_a_nightly_refit_reads_only_the_new_reviews(service, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_REVIEWS", 700)
    monkeypatch.setattr(mapped, "MOST_IN_MEMORY", 10_000)
    dataset, settings = upload(service, demo_csv(2_500)), {"sample": 1_000, "chains": 2, "sweeps": None}
    saved, save = [], fit_jobs.LoadedFit.save
    monkeypatch.setattr(
        fit_jobs.LoadedFit, "save", lambda loaded, name, data: (saved.append(name), save(loaded, name, data))
    )
    resumed, job = start_fit(service, dataset, **settings)
    RUNNER.run_job(job, stopping=lambda: "shard-1" in saved)
    assert "shard-3" not in saved
    service.wait(job)
    assert [saved.count(f"shard-{number}") for number in range(4)] == [1] * 4
    check_main_job(service, dataset, resumed, 2_500)

    with transaction() as session:
        session.add(Process(name="another:1", duty="fits"))
    shared = fit(service, dataset, **settings)
    with transaction() as session:
        parts = session.scalars(select(Job.arguments).where(Job.parent_id.is_not(None))).all()
    assert ["shard-1", "shard-3"] in [part["pieces"] for part in parts]
    assert same_draws(resumed, shared)

    assert service.api.get(f"/fits/{shared}/summary").json()["verdict"]["reasons"] == []
    latest = shared
    for night in (1, 2):
        late = [{"id": f"{night}-{n}", "text": f"The lift broke on floor {n}.", "rating": night} for n in range(30)]
        service.api.post(f"/datasets/{dataset}/reviews", json=late).raise_for_status()
        saved.clear()
        refit = service.api.post(f"/fits/{latest}/refit").json()
        service.wait(refit["job"])
        assert [name for name in saved if name.count("-") == 1] == ["shard-3"]
        check_main_job(service, dataset, latest := refit["id"], 2_500 + 30 * night)


def test_a_fit_too_big_for_the_worker_is_refused_with_an_estimate(service, dataset):
    good = fit(service, dataset)
    with configured(worker_memory="100MiB"):
        job = service.wait(start_fit(service, dataset)[1], "failed")
    assert "needs about" in job["error"]
    assert "the worker has 0.1 GB" in job["error"]
    assert service.api.get(f"/datasets/{dataset}").json()["current_fit"] == good


def test_a_deleted_review_leaves_a_cached_fit(service, dataset):
    fit_id = fit(service, dataset)

    def ids():
        with transaction() as session:
            return set(reports.open_fit(session, fit_id).reviews["id"])

    before = ids()
    service.api.delete(f"/datasets/{dataset}/reviews/demo-0-7").raise_for_status()
    assert before - ids() == {"demo-0-7"}


def test_only_an_ended_fit_that_is_not_current_can_be_deleted(service, dataset):
    old, current = fit(service, dataset), fit(service, dataset)
    queued, _ = start_fit(service, dataset)
    assert [service.api.delete(f"/fits/{one}").status_code for one in (queued, current, old)] == [409, 409, 204]
    assert service.api.get(f"/fits/{old}/summary").status_code == 404
    with transaction() as session:
        assert session.scalar(select(func.count()).where(Blob.name.contains(old))) == 0
    assert service.api.delete(f"/datasets/{dataset}").status_code == 204
    assert service.api.get(f"/fits/{current}").status_code == 404
