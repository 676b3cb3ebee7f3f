"""The manual's examples run, and its route reference matches the app."""

import re
import subprocess
import sys
from pathlib import Path

from fastapi.routing import iter_route_contexts

import whystars
from support.programs import find_program
from support.servers import shared_app, up  # noqa: F401
from whystars.api.openapi import least_role
from whystars.api.problems import API

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL))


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


def test_the_library_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(examples("library.md", "python"), names)
    assert "Fix cleanliness first" in capsys.readouterr().out
    promoted = names["free"][0]
    assert {topic.id: topic.seeds for topic in names["refit"].record.topics}[promoted.id] == promoted.words[:3]
    assert "Fix cleanliness first" in names["fit"]._repr_html_()


def test_the_integrators_path_runs(up, tmp_path):  # noqa: F811
    for program in ("curl", "jq"):
        find_program(program)
    whystars.demo_reviews(1500).write_csv(tmp_path / "reviews.csv")
    (tmp_path / "feed.py").write_text(examples("api.md", "python"))
    environment = up.environment | {"WHYSTARS_URL": up.url, "WHYSTARS_KEY": up.key("editor"), "NO_PROXY": "127.0.0.1"}
    script = f'{examples("api.md", "sh")}\n"$0" feed.py'
    command = ["bash", "-eo", "pipefail", "-c", script, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Fix cleanliness first" in done.stdout
    assert "2 imported" in done.stdout
    assert re.search(r"^([1-9]\d+) of \1 complaints", done.stdout, re.MULTILINE)
    assert "cleanliness,complaint" in (tmp_path / "drivers.csv").read_text()
    assert up.client(prefix="").get(re.search(r"/shared/\S+", done.stdout)[0]).status_code == 200
