"""The job machinery on both databases, with small handlers of the tests' own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from support.programs import Redis, configured, until
from support.servers import job_row
from whystars.engine.core.errors import InputError
from whystars.service.datasets import datasets
from whystars.service.jobs import attempts, broker, job_upkeep, jobs, processes
from whystars.service.jobs.runner import Kind
from whystars.service.kit.database import transaction
from whystars.service.registry import RUNNER
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job


@pytest.fixture
def server(service_on_both):
    return service_on_both


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(broker, "wake", lambda job_id, queue: messages.append(job_id))
    return messages


@pytest.fixture
def ended():
    return []


@pytest.fixture
def define(monkeypatch, ended):
    def register(handler):
        """The arguments of a new kind of job that runs this handler."""

        class Arguments(jobs.JobArguments):
            kind = handler.__name__
            queue = "imports"

        kind = Kind(
            Arguments, lambda attempt, _: handler(attempt), lambda _, job, __: ended.append((job.kind, job.status))
        )
        monkeypatch.setitem(RUNNER.kinds, Arguments.kind, kind)
        return Arguments()

    return register


def queue(arguments):
    with transaction() as session:
        return jobs.enqueue(session, arguments).id


def backdate(job_id, column):
    with transaction() as session:
        jobs.change(session, job_id, **{column: now() - timedelta(seconds=1)})


def dataset_names():
    with transaction() as session:
        return [dataset.name for dataset in datasets.list_datasets(session)]


def nothing(attempt):
    pass


def test_a_message_is_sent_after_a_commit_and_never_after_a_rollback(server, define, sent):
    with transaction() as session:
        jobs.enqueue(session, define(nothing))
        session.rollback()
        kept = jobs.enqueue(session, define(nothing))
        assert sent == []
    assert sent == [kept.id]


def test_many_copies_of_a_message_run_a_job_once(server, define, ended):
    runs = []
    job_id = queue(define(lambda attempt: runs.append(attempt.number)))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(RUNNER.run_job, [job_id] * 12))
    assert runs == [1]
    assert ended == [("<lambda>", "succeeded")]


def test_the_sweep_sends_a_lost_message_again_once_per_lease(server, define, sent):
    processes.announce("imports")
    job_id = queue(define(nothing))
    RUNNER.sweep()
    assert sent == [job_id]
    backdate(job_id, "send_at")
    RUNNER.sweep()
    RUNNER.sweep()
    assert sent == [job_id, job_id]


def set_clock(monkeypatch, time):
    for module in (jobs, job_upkeep):
        monkeypatch.setattr(module, "now", lambda: time)


@pytest.mark.parametrize("on_redis", [False, True])
def test_messages_do_not_multiply_while_workers_are_down_or_busy(service, define, tmp_path, monkeypatch, on_redis):
    def messages_after_ten_leases():
        for _ in range(10):
            set_clock(monkeypatch, jobs.lease_end())
            RUNNER.sweep()
        with broker.get_celery().connection_for_write() as connection:
            return connection.default_channel.queue_declare("imports").message_count

    with Redis(tmp_path) as redis, configured(broker_url=redis.url if on_redis else ""):
        first, delayed = queue(define(nothing)), queue(define(nothing))
        with transaction() as session:
            jobs.requeue(session, delayed, delay=60)
        assert messages_after_ten_leases() == 3
        processes.announce("imports")
        with transaction() as session:
            busy = {"worker": processes.own_name(), "lease_until": now() + timedelta(1)}
            jobs.change(session, first, status="running", **busy)
        assert messages_after_ten_leases() == 3


def test_a_lost_message_is_sent_again_once_if_a_later_job_has_overtaken_it(server, define, sent, monkeypatch):
    lost, later = queue(define(nothing)), queue(define(nothing))
    with transaction() as session:
        jobs.change(session, lost, run_after=now() - timedelta(hours=1), send_at=now())
        jobs.change(session, later, status="running", lease_until=now() + timedelta(1))
    RUNNER.sweep()
    assert sent == [lost, later, lost]
    set_clock(monkeypatch, jobs.lease_end() + timedelta(minutes=1))
    RUNNER.sweep()
    assert sent == [lost, later, lost]


def test_a_users_mistake_fails_at_once_with_its_message(server, define):
    def refuse(attempt):
        raise InputError("No text. Add some.")

    job = server.wait(queue(define(refuse)), "failed")
    assert (job["error"], job["crashes"]) == ("No text. Add some.", 0)


def test_a_job_that_always_raises_fails_after_three_attempts_without_quoting_its_data(server, define, ended):
    def crash(attempt):
        raise KeyError("private words")

    job = server.wait(queue(define(crash)), "failed")
    assert job_row(job["id"]).attempt == job["crashes"] == 3
    assert "3 times" in job["error"]
    assert "KeyError" in job["error"]
    assert "private" not in job["error"]
    assert ended == [("crash", "failed")]


def test_a_worker_whose_lease_ran_out_can_write_nothing(server, define, ended, monkeypatch):
    monkeypatch.setattr(attempts, "HEARTBEAT_SECONDS", 600)

    def write(attempt):
        if attempt.number == 1:
            backdate(attempt.job_id, "lease_until")
            RUNNER.sweep()
        with attempt.finishing() as session:
            datasets.create_dataset(session, f"attempt {attempt.number}")

    def overtaken(attempt):
        if attempt.number == 1:
            backdate(attempt.job_id, "lease_until")
            RUNNER.sweep()
            with transaction() as session:
                jobs.change(session, attempt.job_id, status="running", attempt=2, lease_until=jobs.lease_end())
        with attempt.transaction() as session:
            datasets.create_dataset(session, "late")

    server.wait(queue(define(write)))
    server.wait(queue(define(overtaken)), "running")
    assert dataset_names() == ["attempt 2"]
    assert ended == [("write", "succeeded")]


def test_the_heartbeat_shows_progress_renews_the_lease_and_carries_a_cancel(server, define, ended):
    def spin(attempt):
        until(lambda: attempt.progress(0.25, "Spinning"), 30)

    job_id = queue(define(spin))
    worker = threading.Thread(target=RUNNER.run_job, args=[job_id])
    worker.start()
    until(lambda: job_row(job_id).stage == "Spinning")
    lease = job_row(job_id).lease_until
    until(lambda: job_row(job_id).lease_until > lease)
    answer = server.api.post(f"/jobs/{job_id}/cancel")
    assert (answer.status_code, answer.json()["status"], answer.json()["progress"]) == (202, "cancelled", 0.25)
    worker.join(2)
    assert not worker.is_alive()
    assert server.api.post(f"/jobs/{job_id}/cancel").status_code == 202
    assert ended == [("spin", "cancelled")]


def test_a_finished_job_cannot_be_cancelled(server, define):
    job = server.wait(queue(define(nothing)))
    assert server.api.post(f"/jobs/{job['id']}/cancel").status_code == 409


def test_a_stopping_worker_hands_its_job_back_without_counting_a_crash(server, define):
    job_id = queue(define(lambda attempt: attempt.progress(0.5)))
    RUNNER.run_job(job_id, stopping=lambda: True)
    assert (job_row(job_id).status, job_row(job_id).crashes) == ("queued", 0)
    server.wait(job_id)


def test_a_job_waits_for_answers_as_often_as_it_needs(server, define):
    def ask(attempt):
        if attempt.number <= 4:
            with attempt.asking():
                pass

    job_id = queue(define(ask))
    for _ in range(4):
        server.wait(job_id, "needs_input")
        RUNNER.sweep()
        with transaction() as session:
            jobs.resume(session, job_id)
    server.wait(job_id)


def test_a_delayed_retry_does_not_run_early(server, define):
    def later(attempt):
        if attempt.number == 1:
            with attempt.transaction() as session:
                attempt.retry_in(session, 600, define(later))

    job_id = queue(define(later))
    RUNNER.run_job(job_id)
    RUNNER.run_job(job_id)
    assert (job_row(job_id).status, job_row(job_id).attempt) == ("queued", 1)
    backdate(job_id, "run_after")
    server.wait(job_id)


def split_job(define, part, count):
    def whole(attempt):
        if attempt.number == 1:
            attempt.split([define(part)] * count, "In parts")

    job_id = queue(define(whole))
    RUNNER.run_job(job_id)
    with transaction() as session:
        return job_id, session.scalars(select(Job.id).where(Job.parent_id == job_id)).all()


def test_of_parts_that_end_together_exactly_one_queues_the_merge(server, define, sent):
    together = threading.Barrier(6)
    job_id, parts = split_job(define, lambda attempt: together.wait(), 6)
    RUNNER.sweep()
    assert job_row(job_id).status == "running"
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(RUNNER.run_job, parts))
    assert sent.count(job_id) == 2
    server.wait(job_id)


def test_a_failed_part_fails_the_whole_and_cancels_the_rest(server, define, ended):
    def part(attempt):
        raise InputError("Too big.")

    job_id, _ = split_job(define, part, 3)
    assert server.wait(job_id, "failed")["error"] == "Too big."
    assert sorted(ended) == [("part", "cancelled"), ("part", "cancelled"), ("part", "failed"), ("whole", "failed")]


def test_cancelling_the_whole_cancels_its_parts(server, define):
    job_id, parts = split_job(define, nothing, 2)
    server.api.post(f"/jobs/{job_id}/cancel")
    assert [job_row(part).status for part in parts] == ["cancelled"] * 2
