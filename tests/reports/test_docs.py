"""The manual's examples run, and its route reference matches the app."""

import contextlib
import re
import shutil
import sqlite3

import pytest
from fastapi.routing import iter_route_contexts

from support.manual import DOCS, examples, run_shell
from support.programs import Embedded, clean_environment, find_program
from support.servers import shared_app
from whystars.api.openapi import least_role
from whystars.api.problems import API


def test_every_route_is_documented_with_its_role():
    served = {
        (method, route.path_format.removeprefix(API).removesuffix("/{table}.{format}"), least_role(route))
        for route in iter_route_contexts(shared_app().routes)
        if (route.path_format or "").startswith(API)
        for method in route.methods
    }
    lists = {(method, path + ".{format}", role) for method, path, role in served}
    documented = set(re.findall(r"^\| `([A-Z]+) (/\S+)` \| (\w+) \|", (DOCS / "api.md").read_text(), re.MULTILINE))
    assert documented == served - lists


@pytest.mark.system
def test_the_library_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(examples("library.md", "python"), names)
    printed = capsys.readouterr().out
    assert "Fix cleanliness first" in printed
    assert f"# {printed.splitlines()[-1]}" in examples("library.md", "python")
    promoted = names["free"][0]
    assert {topic.id: topic.seeds for topic in names["refit"].record.topics}[promoted.id] == promoted.words[:3]
    assert "Fix cleanliness first" in names["fit"]._repr_html_()


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    """A server of its own, since the manual's query and backup cover every dataset."""
    with Embedded(tmp_path_factory.mktemp("up")) as server:
        yield server


@pytest.fixture(scope="module")
def integrated(up):
    """What the integrator's path printed. It leaves a fitted dataset, and its files in the server's folder."""
    for program in ("curl", "jq"):
        find_program(program)
    (up.folder / "feed.py").write_text(examples("api.md", "python"))
    keys = {"WHYSTARS_KEY": up.key("editor"), "WHYSTARS_ADMIN_KEY": up.key("admin")}
    up.environment |= {"WHYSTARS_URL": up.url}
    [reviews] = re.findall(r"`(python -c .*?)`", (DOCS / "api.md").read_text())
    return run_shell(f"{reviews}\n{examples('api.md', 'sh')}\npython feed.py", up.folder, up.environment | keys)


def test_the_integrators_path_runs(up, integrated):
    assert "Fix cleanliness first" in integrated
    assert "2 imported" in integrated
    assert re.search(r"^([1-9]\d+) of \1 complaints\n\[2, 1500]$", integrated, re.MULTILINE)
    assert re.search(r"^fit.succeeded .*'origin': 'scheduled'.*'reviews': 1\d\d\d", integrated, re.MULTILINE)
    assert "cleanliness,complaint" in (up.folder / "drivers.csv").read_text()
    assert up.client(prefix="").get(re.search(r"/shared/\S+", integrated)[0]).status_code == 200


def test_the_operator_checks_backs_up_and_queries_a_server(up, integrated):
    script = examples("operations.md", "sh", "readyz") + examples("operations.md", "sh", "whystars backup")
    printed = run_shell(script, up.folder, up.environment)
    assert '{"status":"ready"}' in printed
    assert set(re.findall(r'duty="(\w+)"} 1', printed)) == {"imports", "fits", "scheduler"}
    with contextlib.closing(sqlite3.connect(up.folder / "restored/whystars.db")) as restored:
        worst = restored.execute(examples("operations.md", "sql")).fetchone()
    assert (worst[0], worst[2]) == ("Guest reviews", "complaint")
    assert worst[4] < worst[3] < worst[5] < 0


@pytest.mark.system
def test_the_recipe_for_a_migration_writes_one(tmp_path):
    """In a copy of the package, which the working folder puts first on Python's path."""
    copy = tmp_path / "whystars"
    for name in ("engine", "service", "migrations"):
        shutil.copytree(DOCS.parent / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(DOCS.parent / "__init__.py", copy)
    with (copy / "service/tables/webhooks.py").open("a") as tables:
        tables.write("    remark: Mapped[str | None]\n")
    environment = clean_environment(data_dir=tmp_path / "data")
    assert str(copy) in run_shell("python -c 'import whystars; print(whystars.__file__)'", tmp_path, environment)
    run_shell(examples("extending.md", "sh", "alembic"), tmp_path, environment)
    [written] = copy.glob("migrations/versions/*say_what_changes.py")
    assert re.search(r"add_column\(.*'remark'", written.read_text())


def test_every_example_of_the_operators_page_is_one_that_a_test_runs():
    """Those with `docker compose` run in tests/service/test_compose.py."""
    tested = ("readyz", "whystars backup", "docker compose up", "pg_dump", "fit_drivers")
    blocks = re.findall(r"(?ms)^```\w+\n(.*?)^```", (DOCS / "operations.md").read_text())
    assert sorted(word for block in blocks for word in tested if word in block) == sorted(tested)
    assert len(blocks) == len(tested)
