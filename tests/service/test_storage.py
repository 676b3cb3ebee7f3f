"""Blobs, the schema's migrations, and settings."""

import io
import re
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import func, select, text, update

from support.servers import configured
from whystars.engine.core.errors import InputError
from whystars.service.kit import blobs, schema
from whystars.service.kit.database import empty_journal, get_engine, transaction
from whystars.service.kit.errors import ConflictError, UnavailableError
from whystars.service.kit.settings import Settings, get_settings
from whystars.service.tables import all_tables
from whystars.service.tables.base import now
from whystars.service.tables.blobs import Blob, BlobChunk
from whystars.service.tables.jobs import Job

pytestmark = pytest.mark.system


@pytest.fixture
def dataset(service_on_both, monkeypatch):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 4)
    return service_on_both.api.post("/datasets", json={"name": "d"}).json()["id"]


def chunks():
    with transaction() as session:
        return session.scalar(select(func.count()).select_from(BlobChunk))


def test_blobs_come_back_whole_at_every_size_and_go_with_their_dataset(service_on_both, dataset):
    for size in (50, 0, 1, 4, 5, 8, 9):
        data = bytes(range(size))
        staged = blobs.stage(dataset, io.BytesIO(data))
        with transaction() as session:
            blobs.save(session, dataset, "a_/saved", data)
            blobs.publish(session, staged, "ab/staged")
            assert blobs.load(session, "a_/saved") == blobs.load(session, "ab/staged") == data
            assert blobs.load(session, "a") is None
            assert blobs.names(session, "a_") == ["a_/saved"]
    assert chunks() == 6
    service_on_both.api.delete(f"/datasets/{dataset}")
    assert chunks() == 0


def test_only_old_unpublished_blobs_are_swept(dataset):
    blobs.stage(dataset, io.BytesIO(b"old one"))
    with transaction() as session:
        blobs.save(session, dataset, "kept", b"k")
        session.execute(update(Blob).values(created_at=now() - timedelta(days=1)))
    blobs.stage(dataset, io.BytesIO(b"new"))
    blobs.remove_abandoned()
    assert chunks() == 2


def test_a_slow_job_keeps_its_staged_blobs_and_a_swept_one_is_never_published(dataset):
    first, second = (blobs.stage(dataset, io.BytesIO(b"slow")) for _ in range(2))
    with transaction() as session:
        session.execute(update(Blob).values(created_at=now() - timedelta(hours=2)))
        job = {"kind": "fit", "queue": "fits", "arguments": {}, "created_at": now() - timedelta(hours=3)}
        session.add(Job(dataset_id=dataset, status="running", **job))
    blobs.remove_abandoned()
    with transaction() as session:
        blobs.publish(session, first, "first")
        session.execute(update(Job).values(status="failed"))
    blobs.remove_abandoned()
    assert chunks() == 1
    with pytest.raises(ConflictError), transaction() as session:
        blobs.publish_all(session, {first: "renamed", second: "second"})


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_migrations_give_exactly_the_tables(database, request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if database == "postgres" else ""
    with configured(data_dir=tmp_path, database_url=url):
        with pytest.raises(UnavailableError, match="whystars migrate"):
            schema.check_schema()
        schema.migrate()
        schema.migrate()
        schema.check_schema()
        with get_engine().begin() as connection:
            assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []
            connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
        with pytest.raises(UnavailableError, match="newer whystars"):
            schema.migrate()


@pytest.mark.parametrize(
    ("name", "value"),
    [("lease_seconds", "soon"), ("database_url", "hunter2"), ("database_url", "mysql://a:hunter2@b/c")],
)
def test_a_bad_setting_is_named_and_not_quoted(name, value):
    with configured(**{name: value}), pytest.raises(InputError, match=f"WHYSTARS_{name.upper()}") as caught:
        get_engine()
    assert "hunter2" not in str(caught.value)


def test_only_its_owner_can_open_the_data_folder(tmp_path):
    with configured(data_dir=tmp_path / "new"):
        assert get_settings().folder().stat().st_mode & 0o777 == 0o700


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    assert set(re.findall(r"(?m)^\| `WHYSTARS_(\w+)` \|", page)) == {name.upper() for name in Settings.model_fields}


def test_deleted_text_leaves_the_embedded_files(service):
    def on_disk():
        return any(b"zebra" in path.read_bytes() for path in get_settings().folder().glob("whystars.db*"))

    dataset = service.api.post("/datasets", json={"name": "d"}).json()["id"]
    service.api.post(f"/datasets/{dataset}/reviews", json=[{"text": "A zebra sang."}]).raise_for_status()
    assert on_disk()
    service.api.delete(f"/datasets/{dataset}")
    empty_journal()
    assert not on_disk()
