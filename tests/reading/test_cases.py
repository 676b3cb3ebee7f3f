"""Small model-written files, each of a kind that is easily misread. cases/expected.json has the right values."""

import json
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from whystars.cli.app import app
from whystars.engine.core.settings import DEFAULT_ENCODER

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))

SIGNS = {
    "+": lambda sentiment: sentiment > 0.35,
    "-": lambda sentiment: sentiment < -0.35,
    "not +": lambda sentiment: sentiment is None or sentiment <= 0.35,
    "not -": lambda sentiment: sentiment is None or sentiment >= -0.35,
}


def cases_of(command):
    return [name for name in CASES if CASES[name]["command"].startswith(f"whystars {command} ")]


def fitted(name):
    return whystars.fit(FOLDER / name, aspects="hotels", encoder=DEFAULT_ENCODER)


@pytest.mark.parametrize("name", cases_of("check"))
def test_reading(name):
    result = CliRunner().invoke(app, ["check", str(FOLDER / name), "--json"])
    assert result.exit_code == 0, result.exception
    report, table = json.loads(result.stdout), whystars.read_reviews(FOLDER / name).table
    texts, dates = table["text"].to_list(), table["date"].cast(pl.String)
    found = report | {
        "texts": texts,
        "first_text": texts[0],
        "text_column": "|".join(report["columns"]["text"]),
        "ratings": table["rating"].to_list(),
        "dates": dates.to_list(),
        "months": dates.str.head(7).to_list(),
        "distinct_reviews": table.height,
    }
    holds = {
        "texts_one_of": lambda choices: texts in choices,
        "texts_lack": lambda parts: not any(part in text for part in parts for text in texts),
        "first_text_contains": lambda part: part in texts[0],
        "first_text_lacks": lambda part: part not in texts[0],
        "item": lambda _: table["item"].unique().to_list() == ["accounts/1/locations/2"],
        "rule": lambda _: table["rating"].count() == 6 and sum(map(bool, texts)) == 2,  # of the non-answers
    }
    for key, expected in CASES[name]["expected"].items():
        if key in holds:
            assert holds[key](expected), (key, table)
        elif key != "or_else":
            assert found[key] == expected, key


@pytest.fixture(scope="module")
def hotel_model():
    return fitted("train_hotel.csv")


@pytest.mark.system
@pytest.mark.parametrize("name", cases_of("score"))
def test_scoring(name, hotel_model):
    rows = hotel_model.score(FOLDER / name)
    for row, signs in zip(rows, CASES[name]["expected"]["sentiment_signs_by_row"], strict=True):
        for aspect, sign in signs.items():
            assert SIGNS[sign](row["aspects"][aspect]["sentiment"]), (row["id"], aspect)


def liked_and_disliked_keep_their_sides(fit):
    stars = {row["kind"]: row["stars"] for row in whystars.drivers(fit).to_polars().filter(topic="food").to_dicts()}
    assert whystars.sentences(fit, "food", "complaint").reviews == 27
    # Each review has exactly one complaint and one praise, so the ratings show only how food differs from the others.
    others = whystars.drivers(fit).to_polars().filter(pl.col("topic").is_in(["bed", "location", "service"]))
    gaps = {kind: stars[kind] - others.filter(kind=kind)["stars"].mean() for kind in stars}
    assert gaps == pytest.approx({"complaint": -4, "praise": 3}, abs=0.5)
    assert fit.record.verdict.level != "unreliable"


def identical_texts_get_one_prediction(fit):
    same = whystars.review_scores(fit).filter(pl.col("id").str.starts_with("same"))
    assert (same.height, same["predicted_rating"].n_unique()) == (6, 1)


def german_words_count_for_the_aspects(fit):
    scores = whystars.review_scores(fit)
    meanings = {"Frühstück": "food", "Personal": "service", "Zimmer war [^s]": "room", "schmutzig": "cleanliness"}
    for words, aspect in meanings.items():
        assert scores[f"mention:{aspect}"].filter(fit.reviews["text"].str.contains(words)).min() > 0.5, words
    free = [topic.id for topic in fit.record.topics if not topic.seeds and not topic.merged_into]
    german = fit.reviews["text"].str.contains("Frühstück|Personal|Zimmer")
    assert all(scores[f"mention:{topic}"].filter(german).mean() < 0.5 for topic in free)


def example_sentences_differ(fit):
    assert whystars.sentences(fit, "service", "complaint", limit=5).to_polars()["text"].n_unique() == 5


FITS = {
    "pros_cons_fit.csv": liked_and_disliked_keep_their_sides,
    "identical_texts.csv": identical_texts_get_one_prediction,
    "mixed_languages.csv": german_words_count_for_the_aspects,
    "repeated_examples.csv": example_sentences_differ,
}


@pytest.mark.system
@pytest.mark.parametrize("name", FITS)
def test_fitting(name):
    FITS[name](fitted(name))


def test_every_file_is_a_case_that_runs():
    run = {"train_hotel.csv", *FITS, *cases_of("check"), *cases_of("score")}
    assert {path.name for path in FOLDER.glob("*.*")} - {"expected.json", ".gitattributes"} == set(CASES) == run
