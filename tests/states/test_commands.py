import io
import json

import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from whystars.cli.app import app
from whystars.engine.core.errors import InputError


@pytest.fixture(scope="module")
def saved(chain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    whystars.fit(chain, chains=2, sweeps=60, threads=1).save(folder)
    return folder


def run(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_states_finds_the_planted_state_and_prints_what_the_library_returns(saved):
    options = ["states", saved, "--topic", "cleanliness", "--measure", "complaint"]
    report = whystars.segment_estimates(whystars.load(saved), topic="cleanliness", measure="complaint")
    assert (report.estimates[0].segment, report.estimates[0].differs) == ("FL", "higher")
    assert json.loads(run(*options, "--json")) == report.model_dump()
    assert pl.read_csv(io.StringIO(run(*options, "--csv")))["segment"].to_list() == [
        row.segment for row in report.estimates
    ]
    text = run(*options)
    assert "▲ higher" in next(line for line in text.splitlines() if "Florida" in line)
    assert "7 have no state, and 3 more are from abroad" in text


def test_a_name_cannot_steer_the_terminal(saved):
    text = run("states", saved, "--by", "trip_type")
    assert "[bold]" in text
    assert "\x1b" not in text


def test_outside_reads_the_errors_and_says_the_caveat_once(saved, measures_file):
    (result,) = json.loads(run("outside", saved, measures_file, "--topic", "service", "--json"))["results"]
    assert (result["measure"], result["standard_errors"], result["predictors"]) == ("spend", True, 2)
    assert result["ratings_r2"] > 0.5
    assert run("outside", saved, measures_file).count("not between people") == 1


def test_changes_finds_the_planted_rise(saved):
    assert "Complaints about check-in rose from" in run("changes", saved)
    assert "is beyond chance" in run("changes", saved, "--start", "2025-01-01", "--end", "2025-12-31")


def test_a_wrong_option_is_a_users_mistake(saved):
    with pytest.raises(InputError, match="Choose from mention"):
        run("states", saved, "--measure", "joy")
