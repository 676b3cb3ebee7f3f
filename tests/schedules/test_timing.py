import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from support import servers
from whystars.service.kit import database
from whystars.service.kit.cron import next_run
from whystars.service.runs import schedule_runs
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job
from whystars.service.tables.schedules import Schedule

NEW_YORK = "America/New_York"


def runs_after(cron, start, count):
    times = itertools.accumulate(range(count), lambda last, _: next_run(cron, NEW_YORK, last), initial=start)
    return [f"{time:%d %H:%M}" for time in list(times)[1:]]


def test_a_skipped_time_runs_after_the_jump_and_a_repeated_one_runs_once():
    assert runs_after("30 2 * * *", datetime(2027, 3, 13, tzinfo=UTC), 3) == ["13 07:30", "14 07:00", "15 06:30"]
    assert runs_after("30 1 * * *", datetime(2027, 11, 6, tzinfo=UTC), 3) == ["06 05:30", "07 05:30", "08 06:30"]


def test_six_fields_meet_a_change_of_the_clocks_as_five_do():
    assert runs_after("15 30 2 * * *", datetime(2027, 3, 13, tzinfo=UTC), 3) == ["13 07:30", "14 07:00", "15 06:30"]
    assert runs_after("15 30 1 * * *", datetime(2027, 11, 6, tzinfo=UTC), 3) == ["06 05:30", "07 05:30", "08 06:30"]
    jump = datetime(2027, 3, 14, 7, tzinfo=UTC)
    for now_at, next_at in [(-1, 15), (5, 15), (15, 45)]:
        assert next_run("15,45 30 2 * * *", NEW_YORK, jump + timedelta(0, now_at)) == jump + timedelta(0, next_at)


@given(minutes=st.integers(0, 240), cron=st.sampled_from(["30 1 * * *", "*/20 * * * *", "0 * * * *", "*/7 * * * * *"]))
def test_the_next_run_is_always_ahead_through_the_repeated_hour(minutes, cron):
    moment = datetime(2027, 11, 7, 4, tzinfo=UTC) + timedelta(minutes=minutes)
    assert timedelta(0) < next_run(cron, NEW_YORK, moment) - moment <= timedelta(hours=25 if cron[0] == "3" else 1)


def new_schedule(service, **fields):
    dataset = service.api.post("/datasets", json={"name": "Feed"}).json()["id"]
    return service.api.post(f"/datasets/{dataset}/schedules", json={"cron": "0 3 * * *"} | fields)


def make_due(days=0):
    with database.transaction() as session:
        session.execute(
            update(Schedule).where(Schedule.next_run_at.is_not(None)).values(next_run_at=now() - timedelta(days))
        )


def test_many_schedulers_fire_once_after_a_downtime_and_never_over_a_running_run(service_on_both):
    service = service_on_both
    path = "/schedules/" + new_schedule(service).json()["id"]
    make_due(days=9)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: schedule_runs.fire_due_schedules(), range(12)))
    assert [run["outcome"] for run in service.api.get(f"{path}/runs").json()] == [None]
    assert datetime.fromisoformat(service.api.get(path).json()["next_run_at"]) > now()

    make_due()
    schedule_runs.fire_due_schedules()
    service.run_jobs()
    second, first = service.api.get(f"{path}/runs").json()
    assert (second["outcome"], second["note"]) == ("skipped", "The last run was still going.")
    assert first["outcome"] == "skipped"
    assert first["note"] == "Reviews added, changed or removed since the current fit: 0. A run needs 1."


def test_a_run_that_starts_its_fit_during_a_tick_is_still_going(service, demo, monkeypatch):
    dataset = servers.upload(service, demo.head(50).write_csv().encode())
    path = "/schedules/" + service.api.post(f"/datasets/{dataset}/schedules", json={"cron": "0 3 * * *"}).json()["id"]
    service.api.post(f"{path}/runs").raise_for_status()
    read = schedule_runs.list_runs

    def read_and_then_the_worker_commits(session, schedule_id):
        runs = read(session, schedule_id)
        session.execute(update(Job).where(Job.id == runs[0].job_id).values(status="succeeded"))
        return runs

    monkeypatch.setattr(schedule_runs, "list_runs", read_and_then_the_worker_commits)
    assert service.api.post(f"{path}/runs").json()["note"] == "The last run was still going."


def test_a_paused_schedule_does_not_fire_and_keeps_its_other_fields(service):
    created = new_schedule(service, timezone=NEW_YORK, min_new_reviews=7, fit={"chains": 2}).json()
    path = f"/schedules/{created['id']}"
    assert service.api.patch(path, json={"paused": True}).json() == created | {"paused": True, "next_run_at": None}
    make_due()
    schedule_runs.fire_due_schedules()
    assert service.api.get(f"{path}/runs").json() == []
    assert service.api.patch(path, json={"paused": False}).json() == created


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "nightly"}, "cron"),
        ({"cron": "0 0 31 2 *"}, "cron"),
        ({"timezone": "../../etc/passwd"}, "time zone"),
        ({"fit": {"aspects": "zoos"}}, "zoos"),
    ],
)
def test_a_schedule_that_could_never_run_is_refused(service, fields, cause):
    answer = new_schedule(service, **fields)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
