"""Complaints and praise in gold sets: reading them, scoring a fit on them, and correcting reach by them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.planted import planted_fit
from whystars.engine.gold import correction
from whystars.engine.gold.gold_sets import read_labels, sentence_spans

NAMES = ["rooms", "service"]


@pytest.fixture(autouse=True)
def untaught(monkeypatch, request):
    """A planted fit has no scorer to ask."""
    if "misread" in request.fixturenames:
        monkeypatch.setattr(correction, "has_learnt", lambda fit: False)


@pytest.fixture(scope="module")
def truth():
    return planted_fit()


@pytest.fixture(scope="module")
def misread(truth):
    """It misses two in five of the complaints."""
    notes = truth.annotations
    missed = (np.random.default_rng(1).random(notes.complaint.shape) < 0.4) & (notes.complaint > 0)
    mentions = notes.mentions.filter(~missed[notes.mentions["review"].to_numpy(), notes.mentions["topic"].to_numpy()])
    return replace(truth, annotations=replace(notes, complaint=notes.complaint * ~missed, mentions=mentions))


def labelled(truth, unit):
    """Every review or sentence, with what it really says."""
    reviews = truth.reviews.select(review_id="id", text="text")
    if unit == "sentence":
        spans = sentence_spans(reviews["text"])
        text = reviews["text"].gather(spans["row"]).str.slice(spans["start"], spans["stop"] - spans["start"])
        reviews = reviews[spans["row"]].with_columns(text=text)
    rows = []
    for review, text in reviews.iter_rows():
        said = {
            name: polarity
            for name, noun in zip(NAMES, ("room", "staff"), strict=True)
            for word, polarity in (("awful", "negative"), ("superb", "positive"), ("there", "neutral"))
            if f"{noun} was {word}" in text
        }
        rows.append((review, text, ";".join(said), ";".join(f"{name}={one}" for name, one in said.items())))
    return pl.DataFrame(rows, ["review_id", "text", "aspects", "polarities"], orient="row")


@pytest.mark.parametrize(("unit", "size"), [("review", 300), ("sentence", 600)])
def test_corrected_intervals_hold_the_true_reach_that_the_fit_misses(truth, misread, unit, size):
    gold, real = labelled(truth, unit), truth.annotations.complaint[:, 0].mean()
    reports = [whystars.corrected_drivers(misread, gold.sample(size, seed=seed)) for seed in range(20)]
    rows = [report.of("rooms", "complaint") for report in reports]
    assert (reports[0].unit, reports[0].entries) == (unit, size)
    assert rows[0].reach_as_read < 0.7 * real
    assert sum(row.reach.low <= real <= row.reach.high for row in rows) >= 17
    assert np.mean([row.reach.value for row in rows]) == pytest.approx(real, abs=0.02)
    [plain] = [one for one in whystars.drivers(misread).drivers if (one.topic, one.kind) == ("rooms", "complaint")]
    assert rows[0].gain.value == pytest.approx(-rows[0].reach.value * plain.stars)
    assert rows[0].gain.high - rows[0].gain.low > 2 * (plain.gain_high - plain.gain_low)


def test_merged_topics_are_corrected_as_one_and_a_filter_by_its_own_entries(truth, misread):
    gold = labelled(truth, "review").head(1500)
    merged = whystars.apply_edits(misread, {"service": whystars.TopicEdit(merge_into="rooms")})
    report = whystars.corrected_drivers(merged, gold)
    assert {row.topic for row in report.drivers} == {"rooms"}
    either = truth.annotations.complaint[:, :2].max(axis=1).mean()
    assert report.of("rooms", "complaint").reach.value == pytest.approx(either, abs=0.03)
    texas = (truth.reviews["state"] == "TX").to_numpy()
    report = whystars.corrected_drivers(misread.subset(texas), gold)
    assert report.entries == texas[:1500].sum()
    real = truth.annotations.complaint[texas, 0].mean()
    assert report.of("rooms", "complaint").reach.value == pytest.approx(real, abs=0.04)


def test_labels_that_cannot_correct_a_fit_are_refused(truth, misread):
    gold = labelled(truth, "review").head(200)
    for labels, message in [
        (gold.drop("polarities"), "polarity"),
        (gold.head(49), "needs 50"),
        (gold.with_columns(review_id="other-" + pl.col("review_id")), "there are 0"),
        (gold.with_columns(asked=pl.lit("rooms")), "No aspect|there are 0"),
    ]:
        with pytest.raises(whystars.InputError, match=message):
            whystars.corrected_drivers(misread, labels)


def test_polarities_are_read_in_any_spelling_and_combined_over_raters():
    table = pl.DataFrame(
        [
            ("a", "x", "Front desk;food", "front_desk=Negative; food=praise"),
            ("a", "y", "front-desk;food", "mixed"),
            ("b", "x", "food", "food=dunno"),
            ("b", "y", "food", "food=negative;food=positive"),
        ],
        ["text", "rater", "aspects", "polarities"],
        orient="row",
    )
    assert read_labels(table)["polarities"].to_list()[2:] == [None, ["food=mixed"]]
    inclusive, full = (whystars.read_gold(table, kind) for kind in ("inclusive", "full"))
    assert inclusive["polarities"].to_list() == [["Front desk=mixed", "food=mixed"], None]
    assert full["polarities"].to_list() == [["Front desk=negative", "food=positive"], None]
    assert whystars.read_gold(full).equals(full.with_columns(entry=pl.Series(["1", "2"])))


@pytest.mark.parametrize("stored", [False, True])
def test_complaints_and_praise_are_scored_apart_from_aspects(fit, gold, stored):
    assert whystars.evaluate(fit, gold).polarities == []
    is_odd = pl.col("text").str.len_chars() % 2 == 1
    gold = gold.with_columns(polarities=pl.when(is_odd).then(pl.lit("negative")).otherwise(pl.lit("neutral")))
    scores = {(row.kind, row.aspect): row for row in whystars.evaluate(fit, gold, stored=stored).polarities}
    negative = gold.filter(is_odd, pl.col("aspects").str.contains("service"))
    found = fit.scorer.annotate(negative["text"]).complaint[:, 0] >= 0.5
    assert scores["complaint", "service"].labelled == negative.height > 0
    assert scores["complaint", "service"].recall.value == pytest.approx(found.mean(), abs=0.15 * stored)
    assert (scores["praise", None].labelled, scores["praise", None].recall) == (0, None)
    assert scores["complaint", None].found == sum(
        row.found for (kind, name), row in scores.items() if name and kind == "complaint"
    )
