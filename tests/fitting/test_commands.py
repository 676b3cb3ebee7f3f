import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import whystars
from whystars.cli.app import main

COMMAND = Path(sys.executable).with_name("whystars")


def run(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    whystars.demo_reviews(600).write_csv(folder / "reviews.csv")
    return folder


@pytest.mark.system
def test_fit_then_score(folder):
    fitted = run("fit", folder / "reviews.csv", "--out", folder / "out", "--sweeps", 60, "--chains", 2)
    assert (fitted.returncode, fitted.stdout) == (0, ""), fitted.stderr
    assert "Sampling" in fitted.stderr
    summary = json.loads((folder / "out/summary.json").read_text())
    assert summary == whystars.load(folder / "out").summary().model_dump(mode="json")
    assert (summary["model"], summary["chains"], summary["sweeps"], summary["synthetic"]) == ("aspects", 2, 60, True)
    assert "synthetic" in (folder / "out/report.html").read_text().lower()

    (folder / "new.csv").write_text("id,text\na,The staff were rude.\nb,\nc,The staff were lovely.\n")
    lines = [json.loads(line) for line in run("score", folder / "out", folder / "new.csv").stdout.splitlines()]
    assert [line["id"] for line in lines] == ["a", "b", "c"]
    assert lines[0]["aspects"]["service"]["sentiment"] < 0 < lines[2]["aspects"]["service"]["sentiment"]
    assert lines[0]["predicted_rating"] < lines[2]["predicted_rating"]


@pytest.mark.system
def test_fit_prints_the_topic_curve_and_the_unit_of_a_share_effect(folder):
    options = "--model", "sentence-lda", "--topics", "auto", "--sweeps", 20, "--chains", 1
    printed = run("fit", folder / "reviews.csv", "--out", folder / "auto", *options).stderr
    summary = json.loads((folder / "auto/summary.json").read_text())
    assert printed.count("per word") == len(summary["topic_curve"])
    [chosen] = [line for line in printed.splitlines() if line.endswith("chosen")]
    assert int(chosen.split()[0]) == len(summary["topics"])
    assert "per 10 points of share" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--topics", "129"], "128"),
        (["--topics", "3", "--aspects", "hotels"], "seeded"),
        (["--model", "bert"], "sentence-lda"),
        (["--aspects", "missing.toml"], "missing.toml"),
        (["--model", "lda", "--aspects", "hotels"], "takes no aspects"),
        (["--out", "/dev/null/out"], "Cannot write"),
    ],
)
def test_a_mistake_exits_2_with_one_message(folder, options, cause, monkeypatch, capsys):
    arguments = ["whystars", "fit", folder / "reviews.csv", "--out", folder / "unused", *options]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    with pytest.raises(SystemExit) as ending:
        main()
    assert ending.value.code == 2
    printed = capsys.readouterr().err
    assert cause in printed.splitlines()[-1]
    assert "Traceback" not in printed


def test_help_loads_no_heavy_library():
    code = "import sys, whystars.cli.app; print(*{'numpy', 'polars', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_library_loads_what_runs_the_encoder_only_to_run_it():
    code = "import sys, whystars; whystars.fit; print(*{'onnx', 'onnxruntime', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_public_name_of_the_library_resolves():
    assert all(callable(getattr(whystars, name)) for name in whystars.__all__)


@pytest.mark.system
def test_a_report_prints_under_an_ascii_locale(tmp_path):
    (tmp_path / "a.csv").write_text("text,rating,café\nKind staff here,5,a\nA dirty room,1,b\n", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([COMMAND, "check", tmp_path / "a.csv", "--json"], env=ascii_only)
    assert json.loads(printed)["columns"]["extra"] == ["café"]
