import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

from whystars.engine.core.errors import InputError
from whystars.engine.gold.agreement import agreement, gold_set, read_gold
from whystars.engine.gold.gold_sets import read_labels, split_of
from whystars.engine.gold.matching import keyword_match
from whystars.engine.gold.teaching import teach
from whystars.engine.reading import read_reviews
from whystars.engine.stats.scores import count, estimate, resample

NAMES = ["food", "room", "service"]


def labels_of(answers):
    """`answers[entry][rater]` is a cell such as "food;room", or None if that rater left the entry out."""
    rows = [
        {"text": f"entry {entry}", "rater": str(rater), "aspects": cell}
        for entry, cells in enumerate(answers)
        for rater, cell in enumerate(cells)
        if cell is not None
    ]
    return read_labels(pl.DataFrame(rows))


def reference_kappa(choices):
    return inter_rater.fleiss_kappa(inter_rater.aggregate_raters(np.asarray(choices, int))[0])


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_kappa_of_single_labels_matches_statsmodels(seed, raters):
    rng = np.random.default_rng(seed)
    choices = np.where(
        rng.random((30, raters)) < 0.6, rng.integers(4, size=(30, 1)), rng.integers(4, size=(30, raters))
    )
    result = agreement(labels_of(np.array([*NAMES, "unclassifiable"])[choices].tolist()))
    assert result.kappa == pytest.approx(reference_kappa(choices))


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_kappa_per_aspect_of_several_labels_matches_statsmodels(seed, raters):
    rng = np.random.default_rng(seed)
    has = (rng.random((40, 1, 3)) < 0.4) ^ (rng.random((40, raters, 3)) < 0.15)
    result = agreement(labels_of([[";".join(np.array(NAMES)[own]) for own in entry] for entry in has]))
    expected = [reference_kappa(has[:, :, k]) for k in range(3)] + [reference_kappa(~has.any(axis=2))]
    assert [row.kappa for row in result.aspects] == pytest.approx(expected)


def test_the_three_sets():
    labels = labels_of(
        [["food;room", "room; food"], ["food;room", "food"], ["food", "room"], ["", "Unclassifiable"], ["room", None]]
    )
    sets = {kind: gold_set(labels, kind)["aspects"].to_list() for kind in ("inclusive", "full", "partial")}
    assert sets == {
        "inclusive": [["food", "room"], ["food", "room"], ["food", "room"], []],
        "full": [["food", "room"], []],
        "partial": [["food", "room"], ["food"], []],
    }


@pytest.mark.parametrize("answers", [[["food"], ["room"]], [["food", "food"]] * 3, [["food", None], [None, "room"]]])
def test_kappa_is_null_where_it_is_undefined(answers):
    assert agreement(labels_of(answers)).kappa is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sentence,label\nGood bed,room\n", "no column named text or aspects"),
        ("text,aspects\nGood bed,room\n ,room\n", "Row 2 of the labels has no text"),
        ("text,aspects\nGood bed,['room']\n", "in brackets"),
        ("text,aspects,split\nGood bed,room,dev\n", "other than train or test"),
        ("id,text,aspects,split\n1,Good bed,room,train\n1,Bad bed,room,test\n", "both splits"),
        ("text,aspects,rater\nGood bed,room,a\nGood bed,food,a\n", "repeats an entry"),
        ("text,aspects\nGood bed,\n", "no entry with an aspect"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, content, message):
    (tmp_path / "gold.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_gold(tmp_path / "gold.csv")


def test_teaching_holds_out_test_reviews_and_passes_on_only_training_labels():
    ids = [str(n) for n in range(40)]
    reviews = read_reviews([{"id": n, "text": f"Bed number {n}. Fine.", "rating": 1 + int(n) % 5} for n in ids])
    held, labels = teach(reviews, pl.DataFrame({"review_id": ids[:30], "text": "Fine.", "aspects": "room"}))
    test = {n for n in ids[:30] if split_of(n) == "test"}
    assert 5 < len(test) < 25
    assert set(held.table.filter("held_out")["id"]) == test
    assert set(labels["review"]) == set(ids[:30]) - test


def test_keywords_are_whole_words_phrases_or_prefixes():
    texts = pl.Series(["The Front-Desk", "helpful", "a barn", "c++ (bar)", "房间很干净", "unhelpful desk"])
    found = keyword_match(texts, {"service": ["front desk", "help*"], "food": ["bar", "(x"], "room": ["房间"]})
    assert [np.flatnonzero(column).tolist() for column in found.T] == [[0, 1], [3], [4]]


def test_intervals_cover_the_truth_when_sentences_share_a_review():
    """Each review's four sentences are copies, so treating them as independent would cover about 67% of the time."""
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.random((150, 400)) < 0.4, 4, axis=0)
    found = truth ^ np.repeat(rng.random((150, 400)) < 0.2, 4, axis=0)
    values, draws = count(truth, found).f1, resample(truth, found, np.arange(600) // 4).f1
    true_f1 = 2 * 0.32 / (2 * 0.32 + 0.2)
    intervals = [estimate(value, column) for value, column in zip(values, draws.T, strict=True)]
    assert 0.91 < np.mean([interval.low <= true_f1 <= interval.high for interval in intervals]) < 0.98
