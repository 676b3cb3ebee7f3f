"""What earlier commits wrote must still open. `earlier/write.py` adds a folder; none is rewritten after a release."""

import json
import lzma
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

import whystars
from support.scenes import check_main_job
from support.servers import Service, configured, fit
from whystars.service.kit import backups, database, schema
from whystars.service.kit.errors import UnavailableError

pytestmark = pytest.mark.system

EARLIER = Path(__file__).parent / "earlier"
FOLDERS = sorted(path.parent.name for path in EARLIER.glob("*/backup.xz"))


@pytest.mark.parametrize("name", FOLDERS)
def test_an_earlier_database_is_migrated_read_and_fitted_again(name, tmp_path):
    (tmp_path / "backup").write_bytes(lzma.decompress((EARLIER / name / "backup.xz").read_bytes()))
    with configured(data_dir=tmp_path, database_url="", broker_url="", threads=1):
        backups.restore(tmp_path / "backup")
        service = Service()
        [dataset] = service.api.get("/datasets").json()
        check_main_job(service, dataset["id"], dataset["current_fit"], 200)
        assert service.api.get(f"/fits/{dataset['current_fit']}/sentences").json()["sentences"]
        check_main_job(service, dataset["id"], fit(service, dataset["id"]), 200)


def copy_to_postgres(backup):
    """Give the empty database the tables of the backup's own revision, and its rows."""
    source = sa.create_engine(f"sqlite:///{backup}", poolclass=sa.NullPool)
    with source.connect() as old, database.get_engine().begin() as new:
        command.upgrade(schema.alembic_config(new), old.scalar(sa.text("SELECT version_num FROM alembic_version")))
        stored, wanted = sa.MetaData(), sa.MetaData()
        stored.reflect(old)
        wanted.reflect(new)
        new.execute(sa.text("SET LOCAL session_replication_role = replica"))  # Datasets and fits refer to each other.
        for table in wanted.tables.keys() - {"alembic_version"}:
            for row in old.execute(stored.tables[table].select()).mappings():
                values = {column: sa.null() if value is None else value for column, value in row.items()}
                new.execute(wanted.tables[table].insert().values(values))


def test_the_first_database_is_migrated_and_read_on_postgres(postgres, tmp_path):
    (tmp_path / "backup").write_bytes(lzma.decompress((EARLIER / FOLDERS[0] / "backup.xz").read_bytes()))
    with configured(data_dir=tmp_path, database_url=postgres.new_database(), broker_url="", threads=1):
        copy_to_postgres(tmp_path / "backup")
        with pytest.raises(UnavailableError, match="whystars migrate"):
            schema.check_schema()
        schema.migrate()
        service = Service()
        [dataset] = service.api.get("/datasets").json()
        check_main_job(service, dataset["id"], dataset["current_fit"], 200)
        assert {job["status"] for job in service.api.get("/jobs").json()} == {"succeeded"}


@pytest.mark.parametrize("name", FOLDERS)
def test_an_earlier_saved_model_reports_and_scores(name):
    saved = whystars.load(EARLIER / name)
    assert saved.reviews.height == 200
    assert saved.summary().drivers
    good, bad = saved.score(["The staff were friendly and helpful.", "The staff were rude and unhelpful."])
    assert good["predicted_rating"] > bad["predicted_rating"]


@pytest.mark.parametrize("name", FOLDERS)
def test_an_earlier_saved_model_scores_as_it_did_whatever_the_default_encoder(name, monkeypatch):
    monkeypatch.delenv("WHYSTARS_ENCODER")
    expected = json.loads((EARLIER / name / "scores.json").read_text())
    for now, then in zip(whystars.load(EARLIER / name).score(list(expected)), expected.values(), strict=True):
        assert now["predicted_rating"] == pytest.approx(then["predicted_rating"], abs=2e-4)
        assert now["subratings"] == pytest.approx(then["subratings"], abs=2e-4)
        assert list(now["aspects"]) == list(then["aspects"])
        for topic, figures in then["aspects"].items():
            assert {key: now["aspects"][topic][key] for key in figures} == pytest.approx(figures, abs=2e-4)
