"""An aspect means the same topic however people write it, and a score is printed inside its interval."""

import polars as pl

import whystars
from support.raters import SEEDS
from whystars.cli.reporting import print_table
from whystars.engine.core.report import Estimate
from whystars.engine.gold.spelling import ids_meant
from whystars.frontend.templating import templates


def test_an_exact_id_beats_another_spelling_which_beats_a_name():
    topics = {"front_desk": "Room", "room": "Beds", "Room": "x", "t7": "street noise"}
    assert ids_meant(["Front-Desk", "room", "Room", "BEDS", "Street_noise", "pool"], topics) == {
        "Front-Desk": "front_desk",
        "room": "room",
        "Room": "Room",
        "BEDS": "room",
        "Street_noise": "t7",
    }
    assert ids_meant(["ROOM"], {"room": "Beds", "front_desk": "Room"}) == {"ROOM": "room"}


def test_raters_who_differ_only_in_spelling_agree():
    aspects = ["Front desk", "room", "front_desk", "ROOM; Room"]
    labels = pl.DataFrame({"text": ["a", "b"] * 2, "rater": list("xxyy"), "aspects": aspects})
    assert whystars.agreement(labels).kappa == 1


def test_a_fit_learns_the_same_from_capitalised_labels(reviews, quick_fit, gold):
    capitals = gold.with_columns(pl.col("aspects").str.to_titlecase())
    exact, loose = (quick_fit(reviews, gold=labels) for labels in (gold, capitals))
    assert loose.record.notes[-1].startswith("The fit learnt service, room, food, value")
    assert (loose.annotations.mention == exact.annotations.mention).all()


def test_keywords_are_found_under_any_spelling(fit, gold):
    keywords = {name.upper(): ["the"] for name in SEEDS}
    assert [match.keywords for match in whystars.evaluate(fit, gold, keywords=keywords).matches] == [["the"]] * 4


def test_a_score_and_its_interval_are_rounded_alike(capsys):
    score = Estimate(value=0.9934, low=0.9512, high=0.9941)
    print_table(["F1"], [[score]])
    assert "0.993 (0.951 to 0.994)" in capsys.readouterr().out
    assert templates.get_template("gold_parts.html").module.estimate(score).striptags() == "0.993 0.951 to 0.994"
