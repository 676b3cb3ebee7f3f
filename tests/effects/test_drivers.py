import dataclasses

import numpy as np
import polars as pl
import pytest

import whystars
from whystars.engine.core.errors import InputError
from whystars.engine.demo import demo_reviews
from whystars.engine.reports.drivers import drivers, what_if


def by_effect(fit):
    return {(driver.topic, driver.kind): driver for driver in drivers(fit).drivers}


def test_planted_effects_and_reach_are_recovered_from_the_text(planted_fit, planted):
    found = by_effect(planted_fit)
    for aspect, effects in planted.items():
        for kind, stars, reach in zip(("complaint", "praise"), effects, (0.2, 0.3), strict=True):
            driver = found[aspect, kind]
            assert driver.stars == pytest.approx(stars, abs=0.15)
            assert driver.low < driver.stars < driver.high < driver.low + 0.4
            assert driver.reach == pytest.approx(reach, abs=0.03)
            assert driver.gain == pytest.approx(-driver.reach * driver.stars)
            assert driver.gain_low < driver.gain < driver.gain_high
            assert (driver.supported, driver.note) == (True, None)
    assert next(iter(found)) == ("service", "complaint")


def test_an_effect_that_few_reviews_support_says_so_and_comes_last(planted_fit):
    found = by_effect(planted_fit)
    for effect in ("pool", "complaint"), ("spa", "praise"):
        assert not found[effect].supported
        assert "Too few" in found[effect].note
    flags = [driver.supported for driver in found.values()]
    assert flags == sorted(flags, reverse=True)


def test_a_subset_has_its_own_reach_and_the_effects_of_the_whole_fit(planted_fit):
    rows = np.flatnonzero(planted_fit.reviews["text"].str.contains("rude").to_numpy())[:5]
    whole, part = (by_effect(fit)["service", "complaint"] for fit in (planted_fit, planted_fit.subset(rows)))
    assert (part.stars, part.low, part.reviews, part.supported) == (whole.stars, whole.low, whole.reviews, True)
    assert part.reach == pytest.approx(1)
    assert part.gain == pytest.approx(-whole.stars)
    assert by_effect(planted_fit.subset(rows[:0]))["service", "complaint"].reach == 0


def test_hidden_topics_are_no_drivers(planted_fit):
    topics = [topic.model_copy(update={"hidden": topic.id == "food"}) for topic in planted_fit.record.topics]
    fit = dataclasses.replace(planted_fit, record=planted_fit.record.model_copy(update={"topics": topics}))
    assert set(by_effect(planted_fit)) - set(by_effect(fit)) == {("food", "complaint"), ("food", "praise")}


def test_halving_a_complaint_gains_half_of_ending_it(planted_fit):
    driver, answer = by_effect(planted_fit)["service", "complaint"], what_if(planted_fit, "service", "complaint", -0.5)
    halves = [driver.gain / 2, driver.gain_low / 2, driver.gain_high / 2, driver.reach / 2]
    assert [answer.stars, answer.low, answer.high, answer.new_reach] == pytest.approx(halves)
    assert answer.new_average == pytest.approx(planted_fit.reviews["rating"].mean() + answer.stars)


@pytest.mark.parametrize(
    ("topic", "kind", "change"),
    [("lift", "praise", -1), ("food", "share", -1), *(("food", "praise", x) for x in (-1.1, 9, np.nan, np.inf))],
)
def test_an_impossible_question_is_refused(planted_fit, topic, kind, change):
    with pytest.raises(InputError, match="Choose"):
        what_if(planted_fit, topic, kind, change)


def test_share_effects_have_no_gain_and_are_per_ten_points(make_reviews):
    fit = whystars.fit(make_reviews(200), model="sentence-lda", topics=3, sweeps=40, chains=1)
    report = drivers(fit).drivers
    assert sum(driver.reach for driver in report) == pytest.approx(1, abs=1e-4)
    assert {(driver.kind, driver.gain) for driver in report} == {("share", None)}
    answer = what_if(fit, report[0].topic, "share", 0.1 / report[0].reach)
    assert answer.stars == pytest.approx(report[0].stars)


def test_an_aspect_with_hardly_any_seeds_takes_no_other_subject(planted_fit):
    words = {topic.id: topic.words for topic in planted_fit.record.topics}
    assert (words["pool"], words["spa"]) == (["pool"], [])
    assert planted_fit.annotations.mention[:, 2:4].sum(axis=0) == pytest.approx([3, 0], abs=1e-3)


def test_the_regression_and_the_reports_count_the_same_reviews(planted_fit):
    training = planted_fit.subset(~planted_fit.reviews["held_out"].to_numpy())
    for driver in drivers(training).drivers:
        assert driver.reach * training.reviews.height == pytest.approx(driver.reviews, rel=0.03, abs=2)


def test_a_clause_with_no_subject_mentions_nothing_and_a_verdict_is_no_driver():
    fit = whystars.fit(demo_reviews(1500), chains=2, sweeps=100)
    mention = fit.scorer.annotate(pl.Series(["It was not", "The shower was not"])).mention
    assert mention[0].max() < 0.01
    assert fit.record.topics[mention[1].argmax()].id == "bathroom"
    verdicts = {topic.id for topic in fit.record.topics if "recommend" in topic.words[:5]}
    assert verdicts
    assert not verdicts & {driver.topic for driver in drivers(fit).drivers}
