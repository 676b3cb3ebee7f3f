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


@pytest.mark.parametrize("folder", sorted(EARLIER.glob("*/encoder")), ids=lambda folder: folder.parent.name)
def test_an_earlier_model_that_reads_for_meaning_keeps_its_themes_index_and_scores(folder):
    saved, expected = whystars.load(folder), json.loads((folder / "scores.json").read_text())
    assert whystars.themes(saved).themes
    assert 0 < whystars.Filters(about="breakfast").apply(saved).reviews.height < 200
    for now, then in zip(saved.score(list(expected)), expected.values(), strict=True):
        # Processors round the encoder's 8-bit arithmetic differently.
        assert now["predicted_rating"] == pytest.approx(then["predicted_rating"], abs=0.05)
        assert list(now["aspects"]) == list(then["aspects"])
        for topic, figures in then["aspects"].items():
            assert now["aspects"][topic] == pytest.approx(figures, abs=0.05)


@pytest.mark.parametrize("on_postgres", [False, True], ids=["sqlite", "postgres"])
def test_edits_of_a_release_that_reused_ids_show_where_they_did_and_go_on_to_new_fits(on_postgres, request, tmp_path):
    """Release 0.2.0 made a fit, a re-fit with edited seeds, and a fresh fit. `shown.json` has its `topic-edits`."""
    folder, backup = EARLIER / "0.2.0-edits", tmp_path / "backup"
    backup.write_bytes(lzma.decompress((folder / "edited.xz").read_bytes()))
    shown = {
        fit_id: {topic: edit | {"move_to": None} for topic, edit in edits.items()}
        for fit_id, edits in json.loads((folder / "shown.json").read_text()).items()
    }
    first, reseeded, current = shown
    url = request.getfixturevalue("postgres").new_database() if on_postgres else ""
    with configured(data_dir=tmp_path, database_url=url, broker_url="", threads=1):
        (copy_to_postgres if on_postgres else backups.restore)(backup)
        schema.migrate()
        service = Service()

        def get(fit_id, name):
            return service.api.get(f"/fits/{fit_id}/{name}").raise_for_status().json()

        def refit(fit_id):
            accepted = service.api.post(f"/fits/{fit_id}/refit").raise_for_status().json()
            service.wait(accepted["job"])
            return accepted["id"]

        def by_name(fit_id):
            return {topic["name"]: topic for topic in get(fit_id, "topics")["topics"]}

        assert {fit_id: get(fit_id, "topic-edits") for fit_id in shown} == shown
        assert by_name(first)["Meals"]["id"] != by_name(current)["Meals"]["id"]
        assert get(refit(current), "topic-edits") == shown[current]

        branch = refit(reseeded)
        topics = by_name(branch)
        assert (topics["Meals"]["id"], topics["Meals"]["words"][0]) == (by_name(current)["Meals"]["id"], "breakfast")
        assert [name for name, topic in topics.items() if "garage" in topic["seeds"]] == ["Cars"]
        assert len(get(branch, "hidden-topics")["topics"]) == len(get(reseeded, "hidden-topics")["topics"]) == 2

        for topic in ("service", by_name(reseeded)["Cars"]["id"]):
            service.api.delete(f"/fits/{reseeded}/topics/{topic}").raise_for_status()
        seeded = {name: topic["seeds"] for name, topic in by_name(refit(reseeded)).items() if topic["seeds"]}
        assert seeded == {"service": ["staff", "reception"], "room": ["room", "rooms"]}
