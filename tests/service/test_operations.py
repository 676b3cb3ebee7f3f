"""Backups, metrics, logs, the key commands and the API's own docs."""

import os
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select
from typer.testing import CliRunner

from support.programs import find_program
from support.scenes import check_main_job, demo_csv, start_fit
from support.servers import Service, configured, fit, upload
from whystars.cli.app import app
from whystars.engine.core.errors import WhystarsError
from whystars.service.jobs import processes
from whystars.service.kit import backups, logs, schema
from whystars.service.kit.database import transaction
from whystars.service.tables import all_tables

pytestmark = pytest.mark.system


def every_row():
    with transaction() as session:
        return {table.name: sorted(map(str, session.execute(select(table)))) for table in all_tables().sorted_tables}


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_backup_restores_every_row_and_overwrites_nothing(database, request, tmp_path, monkeypatch):
    def new_database(name):
        url = request.getfixturevalue("postgres").new_database() if database == "postgres" else ""
        return configured(data_dir=tmp_path / name, database_url=url, broker_url="", threads=1)

    if database == "postgres":
        monkeypatch.setenv("PATH", str(Path(find_program("pg_dump")).parent), prepend=os.pathsep)
    backup, broken = tmp_path / "it's a backup", tmp_path / "broken"
    with new_database("first"):
        schema.migrate()
        service = Service()
        dataset = upload(service, demo_csv(400))
        fit_id = fit(service, dataset)
        backups.back_up(backup)
        rows = every_row()
        with pytest.raises(WhystarsError, match="never overwrites a file"):
            backups.back_up(backup)
        with pytest.raises(WhystarsError, match="not empty"):
            backups.restore(backup)
    assert backup.stat().st_mode & 0o077 == 0
    broken.write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])
    with new_database("second"):
        with pytest.raises(WhystarsError, match="restore"):
            backups.restore(broken)
        backups.restore(backup)
        assert every_row() == rows
        check_main_job(service, dataset, fit_id, 400)
        fit(service, upload(service, demo_csv(50, 1), dataset=dataset))


def test_metrics_count_requests_jobs_and_workers_and_are_documented(service_on_both):
    start_fit(service_on_both, upload(service_on_both, demo_csv(50)))
    processes.announce("fits")
    text = service_on_both.client("viewer", prefix="").get("/metrics").text
    families = [family for family in text_string_to_metric_families(text) if family.name.startswith("whystars")]
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert values["whystars_jobs", "fit", "queued"] == values["whystars_processes", "fits"] == 1
    assert values["whystars_processes", "scheduler"] == values["whystars_queue_wait_seconds", "imports"] == 0
    assert values["whystars_queue_wait_seconds", "fits"] > 0
    assert values["whystars_reviews",] == 50
    assert values["whystars_requests_total", "POST", "/api/v1/datasets/{dataset_id}/fits", "202"] >= 1
    page = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    assert [family.name for family in families if family.name.removesuffix("_created") not in page] == []


def test_an_exception_is_logged_without_its_message():
    try:
        raise ValueError("private words")
    except ValueError:
        event = logs.without_messages(None, "error", {"exc_info": True})
    assert event["error"] == "ValueError"
    assert "test_operations.py" in event["trace"][-1]
    assert "private" not in str(event)


def test_keys_are_made_listed_and_revoked_from_the_command_line(tmp_path):
    def keys(*arguments):
        return CliRunner().invoke(app, ["keys", *arguments], catch_exceptions=False).stdout

    with configured(data_dir=tmp_path, database_url=""):
        printed = keys("create", "nightly feed", "--role", "editor")
        assert re.fullmatch(r"ws_\S{43}\n", printed)
        key_id, *rest = keys("list").split()
        assert rest == ["editor", "active", "nightly", "feed"]
        api, headers = Service().api, {"Authorization": f"Bearer {printed.strip()}"}
        assert api.get("/datasets", headers=headers).status_code == 200
        keys("revoke", key_id)
        assert api.get("/datasets", headers=headers).status_code == 401


def test_the_api_docs_load_only_from_this_server(service):
    client = service.client("viewer", prefix="")
    addresses = re.findall(r'(?:src|href)="(?!data:)(.*?)"', client.get("/docs").text)
    assert len(addresses) == 3
    assert all(address.startswith("/docs/") and client.get(address).status_code == 200 for address in addresses)
    operation = client.get("/openapi.json").json()["paths"]["/api/v1/datasets"]["post"]
    assert (operation["security"], operation["description"]) == ([{"key": []}], "Least role: editor.")
