"""How themes are found, named and priced, and how they last. All texts are model-written or synthetic."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import whystars
from support.meanings import quick_fit, reviews_of
from whystars.engine.core.holdout import text_hashes
from whystars.engine.core.levels import rating_levels
from whystars.engine.fitting.themes import _worth_keeping
from whystars.engine.meaning.theme_finding import candidate_themes
from whystars.engine.meaning.themes import NONE, Subjects
from whystars.engine.stats.effects import EffectRegression
from whystars.engine.text.example_clauses import example_groups, example_headings
from whystars.engine.text.labelling import Opinions
from whystars.engine.text.theme_names import quoted_clauses, quoted_names, tidied

PROBLEMS = {
    "small pool": ["The pool is tiny.", "The pool was very small.", "Such a small pool.", "Der Pool ist sehr klein."],
    "dirty pool": ["The pool was dirty.", "Filthy pool.", "The pool was not clean.", "La piscina estaba sucia."],
    "slow lift": ["The elevator was slow.", "The elevators are very slow.", "Very slow elevator."],
    "a person": ["Brenda was rude.", "Zofia was rude.", "Mr Okafor was rude to us.", "The clerk was rude to us."],
    "a verdict": ["Never again.", "I will never come back.", "Worst hotel ever.", "Terrible experience."],
}
EACH, COST = 48, 1.0


def with_problems(seed, count=700):
    """Each problem is in `EACH` reviews. A dirty pool costs `COST` stars, and a small one nothing."""
    random = np.random.default_rng(seed)
    added = [(name, texts[n % len(texts)]) for name, texts in PROBLEMS.items() for n in range(EACH)]
    names, texts = zip(*added + [(None, "")] * (count - len(added)), strict=True)
    openings = random.choice(["We came for a wedding.", "We stayed two nights.", "Lovely breakfast."], count)
    ratings = random.choice([3.0, 4.0, 4.0, 5.0], count) - COST * np.equal(names, "dirty pool")
    return pl.DataFrame(
        {
            "id": [f"{seed}-{number}" for number in range(count)],
            "text": [f"{opening} {text}" for opening, text in zip(openings, texts, strict=True)],
            "rating": ratings,
            "problem": names,
        }
    )


@pytest.fixture(scope="module")
def table():
    return pl.concat(
        [with_problems(0), whystars.demo_reviews(200).select("id", "text", rating=pl.col("rating") * 1.0)],
        how="diagonal",
    )


@pytest.fixture(scope="module")
def planted(table):
    return quick_fit(table, aspects="hotels")


def theme_of(fit, problem):
    """The id of the theme that has most of the problem's reviews, and its share of them."""
    rows = np.flatnonzero((fit.reviews["extra:problem"] == problem).fill_null(False))
    said = fit.annotations.themed.filter(pl.col("review").is_in(rows))["theme"]
    counts = {one.id: (said == k).sum() for k, one in enumerate(fit.record.themes) if one.kind == "complaint"}
    best = max(counts, key=counts.get)
    return best, counts[best] / len(rows)


def test_one_subject_with_two_faults_makes_two_themes_across_languages(planted):
    found = {problem: theme_of(planted, problem) for problem in ("small pool", "dirty pool", "slow lift")}
    assert len({theme for theme, _ in found.values()}) == 3
    assert all(share > 0.9 for _, share in found.values())
    themes = {theme.id: theme for theme in planted.record.themes}
    small, dirty = (themes[found[problem][0]] for problem in ("small pool", "dirty pool"))
    assert f"{small.name}." in PROBLEMS["small pool"][:3]
    assert f"{dirty.name}." in PROBLEMS["dirty pool"][:3]
    assert (small.topic, small.new) == ("amenities", False)


def test_a_verdict_is_no_theme(planted):
    assert theme_of(planted, "a verdict")[1] == 0


def test_what_sounds_half_like_a_verdict_is_a_theme_only_if_it_names_a_fault():
    clauses = pl.DataFrame({"row": range(20), "review": range(20), "start": 0, "sign": -1, "pointless": 0.45})
    theme = np.repeat([0, 1], 10)
    specific_plain_or_none = np.eye(3)[theme]
    mentions = clauses.select("review", "start", topic=0)
    assert _worth_keeping(clauses.with_columns(theme=theme), specific_plain_or_none, mentions)["theme"].to_list() == [0]


def test_a_name_holds_no_person(planted):
    assert theme_of(planted, "a person")[1] >= 0.5
    names = " ".join(one.name for one in planted.record.themes + planted.record.topics).lower()
    assert not any(name in names for name in ("brenda", "zofia", "okafor"))


def test_each_theme_has_its_own_cost(planted):
    rows = {row.id: row for row in whystars.themes(planted).themes}
    small, dirty = (rows[theme_of(planted, problem)[0]] for problem in ("small pool", "dirty pool"))
    assert dirty.low < -COST < dirty.high < 0
    assert small.low < 0 < small.high


def test_a_new_text_gets_the_theme_and_so_does_a_saved_model(planted, tmp_path):
    planted.save(tmp_path)
    for fit in (planted, whystars.load(tmp_path)):
        scores = fit.score(["The swimming pool is too small.", "We stayed two nights."])
        assert [score["themes"] for score in scores] == [[theme_of(planted, "small pool")[0]], []]
        assert fit.annotations.themed.equals(planted.annotations.themed)


def test_a_refit_keeps_ids_and_names_and_marks_a_new_theme(planted, table):
    texts = ["The wine was sour.", "Sour wine.", "The wine tasted awful."] * 8
    added = pl.DataFrame({"id": [f"wine-{n}" for n in range(24)], "text": texts, "rating": 3.0, "problem": "wine"})
    again = quick_fit(pl.concat([table, added]), previous=planted)
    before, after = ({theme.id: theme for theme in fit.record.themes} for fit in (planted, again))
    for problem in ("small pool", "dirty pool", "slow lift"):
        theme = theme_of(planted, problem)[0]
        assert theme_of(again, problem)[0] == theme
        assert (after[theme].name, after[theme].new) == (before[theme].name, False)
    wine = after[theme_of(again, "wine")[0]]
    assert wine.new
    assert int(wine.id[1:]) > planted.record.last_theme_number


def test_reviews_outside_the_sample_get_their_own_themes(planted, table, monkeypatch):
    monkeypatch.setattr("whystars.engine.fitting.labelling.THEME_CLAUSES", 1500)
    fit = quick_fit(table, previous=planted)
    theme, share = theme_of(fit, "slow lift")
    clauses = fit.annotations.themed.filter(pl.col("theme") == fit.scorer.theme_ids.index(theme))
    assert share > 0.9
    assert quoted_clauses(clauses, fit.reviews["text"]).str.contains("elevator").mean() > 0.9


def test_a_few_reviews_with_no_complaint_have_no_theme():
    fit = quick_fit(
        pl.DataFrame({"text": [f"We arrived on day {n} by train." for n in range(12)], "rating": [4, 5] * 6})
    )
    assert whystars.themes(fit).themes == []
    assert fit.score(["The pool was dirty."])[0]["themes"] == []


def test_a_rare_effect_is_drawn_to_its_pool_and_a_common_one_is_not():
    random, count = np.random.default_rng(0), 6000
    present = random.random((count, 5)) < [0.1, 0.1, 0.1, 0.001, 0.1]
    ratings = 1.0 + np.searchsorted([-2, -1, 0, 1], random.normal(size=count) + present @ [-1, -1, -1, 0, 0.5])
    regression = EffectRegression(rating_levels(ratings, (1, 5)), np.full(count, -1))
    together, apart = (
        regression.pooled_draws(sparse.csr_array(present), np.array(pools), len(pools), 50, random).mean(axis=0)
        for pools in ([0, 0, 0, 0, 0], [0, 1, 2, 3, 4])
    )
    pool = together[:3].mean()
    assert abs(together[3] - pool) < 0.75 * abs(apart[3] - pool)
    assert np.abs(together - apart)[[0, 1, 2, 4]].max() < 0.05


def test_a_name_in_another_language_drops_its_opening_conjunction():
    clauses = pl.Series(["aber teuer", "und das Bad war klein", "pero muy ruidoso", "Ma chambre", "但是很吵"])
    assert tidied(clauses).str.to_lowercase().to_list() == [
        "teuer",
        "das bad war klein",
        "muy ruidoso",
        "ma chambre",
        "很吵",
    ]


def test_a_japanese_theme_is_named_though_no_clause_recurs_and_never_after_a_person():
    ends = ["狭かった", "狭かったです", "狭いです", "狭い"]
    small = [f"{room}{mark}{end}。" for room in ("部屋", "客室") for mark in ("が", "は", "も") for end in ends]
    rude = [f"{who}は失礼{end}。" for who in ("田中さん", "鈴木様", "スタッフ") for end in ("でした", "だった")] * 4
    fit = quick_fit(pl.DataFrame({"text": small + rude, "rating": [2, 3] * 24}), aspects="hotels")
    names = [theme.name for theme in fit.record.themes]
    assert {f"{name}。" for name in names} & set(small)
    assert any("失礼" in name for name in names)
    assert not any("田中" in name or "鈴木" in name for name in names)


def test_a_keyword_brings_in_a_complaint_that_is_told_in_another_way():
    alarms = ["The fire alarm woke us up.", "The fire alarm ruined our sleep.", "The fire alarm would not stop."] * 8
    fit = quick_fit(pl.concat([with_problems(1, 300), reviews_of(*((2, text) for text in alarms))], how="diagonal"))
    story = pl.Series(["We were evacuated in the freezing cold because of a false alarm."])
    model, opinions = fit.scorer.themes, fit.scorer.read(story)[1].opinions
    (theme,) = model.label(opinions)["theme"]
    assert "alarm" in fit.record.themes[theme].name
    assert (
        replace(model, keywords=model.keywords[:0], keyword_themes=model.keyword_themes[:0]).label(opinions).is_empty()
    )
    assert fit.score(["The alarm clock was ugly."])[0]["themes"] == []


@pytest.mark.parametrize(("faint_in_ten", "is_theme"), [(2, True), (7, False)])
def test_what_is_mostly_faint_is_background_and_no_theme(planted, table, faint_in_ten, is_theme):
    opinions = planted.scorer.read(table["text"])[1].opinions
    about_lift = (table["problem"].gather(opinions.table["review"]) == "slow lift") & (opinions.table["sign"] < 0)
    made_faint = (about_lift & (about_lift.cum_sum() % 10 < faint_in_ten)).fill_null(False)
    changed = opinions.table.with_columns(faint=made_faint, sign=pl.when(made_faint).then(0).otherwise("sign"))
    opinions = replace(opinions, table=changed)
    matched = candidate_themes(opinions, np.zeros(opinions.table.height, int)).match(opinions)
    assert about_lift.gather(matched["row"]).any() == is_theme


@pytest.mark.parametrize(
    ("fault", "topics", "themes"),
    [
        ("rude, arrogant or cold in manner", [0, 0], 1),
        ("worn, old or dated", [0, NONE], 1),
        ("rude, arrogant or cold in manner", [0, 1], 2),
        ("missing or not provided", [0, 0], 2),
        ("smelly", [0, 0], 2),
    ],
)
def test_related_subjects_are_one_theme_only_with_a_general_fault_in_one_topic(fault, topics, themes):
    faults = np.eye(len(example_groups("faults")), dtype=np.float32)
    middles = np.array([[1, 0], [0.5, 0.75**0.5]], np.float32).repeat(10, axis=0)  # Their cosine is 0.5.
    table = pl.DataFrame(
        {"sign": np.full(20, -1, np.int8), "faint": False, "words": pl.Series([[1]] * 20, dtype=pl.List(pl.UInt64))}
    )
    opinions = Opinions(table, middles, faults[[example_headings("faults").index(fault)] * 20])
    subjects = Subjects(np.zeros((2, 2), np.float32), middles[::10], np.array([-1, -1], np.int8))
    with patch("whystars.engine.meaning.theme_finding._subjects", return_value=subjects):
        assert len(candidate_themes(opinions, np.repeat(topics, 10)).middles) == themes


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["the TV was on", "which the TV was not", "TV etc", "the TV was broken"], "The TV was broken"),
        (["not about money", "all about money", "money comes first here", "they chase money"], "All about money"),
        (["the queue is not long", "the queue is endless", "it was one big queue"], "The queue is endless"),
        (["not her nurse", "her nurse was short with me", "the nurse did not smile"], "The nurse did not smile"),
        (["no fridge", "the fridge", "we had no fridge"], "No fridge"),
        (["a walk, therefore sure", "a walk of 3 miles"], "Walk"),
    ],
)
def test_a_name_states_the_fault_and_stands_alone(texts, name):
    clauses = pl.DataFrame({"group": 0, "text": texts, "likeness": 0.8, "sentiment": -0.8})
    allowed = text_hashes(pl.Series(" ".join(texts).lower().split()))
    assert quoted_names(clauses, allowed)[0][0] == name
