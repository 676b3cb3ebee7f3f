"""A full disk is named, loses nothing that was stored, and can be cleared by deleting a dataset."""

import contextlib
import os
import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import event, func, select, update
from structlog.testing import capture_logs

from support.outside.local_server import LOOPBACK
from support.outside.review_services import FileServer
from support.programs import configured
from support.servers import in_process, upload
from whystars.service.datasets import discarding, skipped_rows
from whystars.service.kit import disk, logs, schema
from whystars.service.kit.database import get_engine, transaction
from whystars.service.tables.base import now
from whystars.service.tables.blobs import BlobChunk
from whystars.service.tables.jobs import Job
from whystars.service.tables.reviews import Review

MB = 2**20


def reviews_of(megabytes):
    rows = (f"{at},3,Fine room {secrets.token_urlsafe(15_000)}\n" for at in range(int(50 * megabytes)))
    return ("id,rating,text\n" + "".join(rows)).encode()


def start_upload(service, content):
    dataset = service.api.post("/datasets", json={"name": "more"}).raise_for_status().json()["id"]
    return service.api.post(f"/datasets/{dataset}/uploads", files={"file": ("more.csv", content)})


def count(table):
    with transaction() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_a_database_at_its_size_limit_says_so_and_takes_reviews_again_after_a_deletion(service):
    old = upload(service, reviews_of(2))
    with transaction() as session:
        pages = session.connection().exec_driver_sql("PRAGMA page_count").scalar()
    event.listen(get_engine(), "checkout", lambda connection, *_: connection.execute(f"PRAGMA max_page_count={pages}"))
    job = service.wait(start_upload(service, reviews_of(1.5)).json()["job"], "failed")
    assert (job["error"], job["crashes"]) == (disk.FULL, 0)
    with capture_logs(processors=[logs.without_messages]) as logged:
        refused = start_upload(service, reviews_of(3))
    assert (refused.status_code, refused.json()["detail"]) == (503, disk.FULL)
    assert "disk full" in [line.get("cause") for line in logged]
    assert (count(Review), count(BlobChunk)) == (100, 0)
    service.api.delete(f"/datasets/{old}").raise_for_status()
    upload(service, reviews_of(1))


def test_a_deletion_in_steps_that_breaks_off_is_hidden_and_then_finished(service, monkeypatch):
    gone, kept = upload(service, reviews_of(1)), upload(service, reviews_of(1))
    with monkeypatch.context() as patch:
        patch.setattr(disk, "is_low", lambda: True)
        patch.setattr(disk, "delete_in_steps", lambda *_: 1 / 0)
        assert service.api.delete(f"/datasets/{gone}").status_code == 500
    assert [one["id"] for one in service.api.get("/datasets").json()] == [kept]
    assert service.api.post(f"/datasets/{gone}/reviews", json=[{"text": "Fine room."}]).status_code == 404
    discarding.remove_abandoned()
    assert (service.api.get(f"/datasets/{gone}").status_code, count(Review)) == (404, 50)


def test_a_limit_on_postgress_temporary_files_is_no_full_disk(postgres):
    with configured(database_url=postgres.new_database() + "?options=-ctemp_file_limit%3D0"):
        assert not disk.is_low()


@contextlib.contextmanager
def small_disk(megabytes):
    with tempfile.TemporaryDirectory(prefix="whystars-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs", folder]
        subprocess.run(command, check=True, capture_output=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def can_mount():
    with contextlib.suppress(OSError, subprocess.CalledProcessError), small_disk(1):
        return True
    return False


def fill(folder, leave=0):
    (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - leave))


@pytest.fixture
def on_small_disk(request, tmp_path, monkeypatch):
    """The service, and the disk of its database. The reserve and the disk are scaled down together."""
    for name, megabytes in {"LEAST_FREE": 2, "RESERVE": 10, "KEPT_FOR_DELETING": 8}.items():
        monkeypatch.setattr(disk, name, megabytes * MB)
    with small_disk(96) as folder:
        data, url = folder / "data", ""
        if request.param == "postgres":
            postgres, name = request.getfixturevalue("postgres"), f"small_{secrets.token_hex(4)}"
            (folder / name).mkdir()
            shutil.chown(folder / name, postgres.user.get("user", os.geteuid()))
            with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
                connection.execute(f"CREATE TABLESPACE {name} LOCATION '{folder / name}'")
                connection.execute(f"CREATE DATABASE {name} TABLESPACE {name}")
            data, url = tmp_path, postgres.url(name)
        elif request.param == "earlier sqlite":
            data.mkdir()
            with contextlib.closing(sqlite3.connect(data / "whystars.db")) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
        with configured(data_dir=data, database_url=url):
            schema.migrate()
        with in_process(data, url) as service:
            yield service, folder
        if url:
            with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
                connection.execute(f"DROP TABLESPACE {name}")


class TestOnARealDisk:
    """Only where a tmpfs can be mounted, which takes root on Linux."""

    __test__ = can_mount()
    pytestmark = pytest.mark.system

    @pytest.mark.parametrize("on_small_disk", ["sqlite", "earlier sqlite", "postgres"], indirect=True)
    def test_an_import_waits_and_says_why_until_a_dataset_is_deleted(self, on_small_disk):
        service, folder = on_small_disk
        old = upload(service, reviews_of(16))
        with get_engine().execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql("VACUUM")  # Leaves no free pages where the file was.
        disk.give_back()
        disk.keep_reserve()
        job = start_upload(service, b"text,rating\nFine room.,4\n").json()["job"]
        assert service.api.get("http://localhost/readyz").status_code == 200
        fill(folder)
        with capture_logs() as logged:
            ready = service.api.get("http://localhost/readyz")
        assert (ready.status_code, ready.json()["detail"], logged[0]["event"]) == (503, disk.FULL, "disk full")
        assert service.wait(job, "queued")["stage"] == disk.FULL
        assert service.api.delete(f"/datasets/{old}").status_code == 204
        assert service.api.get("http://localhost/readyz").status_code == 200
        with transaction() as session:
            session.execute(update(Job).values(run_after=now()))
        service.wait(job)
        upload(service, reviews_of(2))
        assert count(Review) == 101

    @pytest.mark.parametrize("on_small_disk", ["sqlite", "postgres"], indirect=True)
    def test_a_file_too_large_for_the_disk_fails_and_gives_its_room_back(self, on_small_disk):
        service, folder = on_small_disk
        upload(service, reviews_of(1))
        job = start_upload(service, reviews_of(12)).json()["job"]
        disk.give_back()
        disk.keep_reserve()
        fill(folder, leave=5 * MB)
        assert service.wait(job, "failed")["error"] == disk.FULL
        assert (count(Review), count(BlobChunk)) == (50, 0)
        assert service.api.get("http://localhost/readyz").status_code == 200
        assert start_upload(service, reviews_of(30)).json()["detail"] == disk.FULL
        assert service.api.get("http://localhost/readyz").status_code == 200

    def test_a_full_folder_for_temporary_files_is_named(self, service, monkeypatch):
        with small_disk(1) as folder:
            monkeypatch.setattr(tempfile, "tempdir", str(folder))
            assert start_upload(service, reviews_of(2)).json()["detail"] == disk.FULL
            job = start_upload(service, b"text,rating\nFine room.,4\n").json()["job"]
            assert service.wait(job, "queued")["stage"] == disk.TEMPORARY_FULL


def test_only_old_pulls_with_many_after_them_lose_their_skipped_rows(service, monkeypatch):
    export = b"id,text,rating\n%d,Fine room.,4\nempty,,\n"
    dataset = upload(service, export % 0)
    with configured(source_networks=LOOPBACK), FileServer() as files:
        source = service.api.post(f"/datasets/{dataset}/sources", json=files.source()).json()["id"]
        for night in (1, 2, 3):
            files.content = export % night
            service.wait(service.api.post(f"/sources/{source}/pulls").json()["job"])

    def statuses():
        skipped_rows.remove_old()
        uploads = service.api.get(f"/datasets/{dataset}/uploads").json()
        return [service.api.get(f"/uploads/{one['id']}/skipped.csv").status_code for one in uploads]

    monkeypatch.setattr(skipped_rows, "KEPT_UPLOADS", 2)
    assert statuses() == [200, 200, 200, 200]
    monkeypatch.setattr(skipped_rows, "KEPT", timedelta(0))
    assert statuses() == [200, 200, 404, 200]
