from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.meanings import written_reviews
from whystars.engine.core.record import Holdout, Topic
from whystars.engine.fitting.aspect_doubts import NO_SUBJECT
from whystars.engine.fitting.challenge import objection
from whystars.engine.fitting.verdict import judge
from whystars.engine.sampling.alignment import SAME_TOPIC, match_topics
from whystars.engine.sampling.convergence import Convergence, convergence
from whystars.engine.sampling.set_aside import convergence_of_the_rest


def test_the_default_fit_of_sound_reviews_is_trusted(fit):
    assert (fit.record.verdict.level, fit.record.verdict.reasons) == ("trusted", [])
    assert fit.record.holdout.rmse < fit.record.holdout.baseline_rmse
    assert all(topic.stability > SAME_TOPIC for topic in fit.record.topics if topic.seeds)


@pytest.mark.parametrize("name", ["hotels_us", "doctors_us"])
def test_the_default_fit_of_real_reviews_is_trusted(real_data, name):
    assert whystars.fit(real_data / f"{name}.csv.gz").record.verdict.level == "trusted"


def test_shuffled_ratings_are_unreliable_and_never_promoted(reviews, fit):
    shuffled = reviews.table.with_columns(pl.col("rating").shuffle(seed=0))
    misled = whystars.fit(whystars.Reviews(shuffled, reviews.scale), sweeps=200)
    verdict = misled.record.verdict
    assert objection(misled, fit)
    assert verdict.level == "unreliable"
    assert any("no better than guessing" in reason for reason in verdict.reasons)


def test_five_sweeps_are_unreliable(reviews):
    verdict = whystars.fit(reviews, sweeps=5).record.verdict
    assert verdict.level == "unreliable"
    assert "sweeps" in verdict.remedies[0]


@pytest.mark.parametrize(
    ("rhat", "sweeps", "level"),
    [(None, 60, "caution"), (None, 300, "trusted"), (None, None, "trusted"), (1, 60, "trusted")],
)
def test_shares_that_agree_do_not_vouch_for_a_short_run(fit, rhat, sweeps, level):
    record = fit.record.model_copy(update={"settings": fit.record.settings.model_copy(update={"sweeps": sweeps})})
    assert judge(Convergence([], [], rhat, rhat and 400, 0.001), record, True).level == level


@pytest.mark.parametrize(("model", "is_to_blame"), [("sentence-lda", True), ("seeded-lda", False)])
def test_the_remedy_names_the_papers_preset_where_that_keeps_a_fit_from_settling(reviews, model, is_to_blame):
    verdict = whystars.fit(reviews, model=model, preset="paper", sweeps=5, chains=1).record.verdict
    assert ("without the preset" in verdict.remedies[0], "sweeps unset" in verdict.remedies[0]) == (is_to_blame, True)


@pytest.mark.parametrize("model", ["aspects", "seeded-lda", "factorial-lda"])
def test_nonsense_seeds_are_unreliable_and_get_no_advice(reviews, model):
    fit = whystars.fit(reviews, model=model, aspects={"x": ["went"], "y": ["also"], "z": ["two"]})
    assert fit.record.verdict.level == "unreliable"
    assert any("“x”, “y” and “z”" in reason for reason in fit.record.verdict.reasons)
    assert not {"x", "y", "z"} & {finding.topic for finding in whystars.overview(fit).findings}


def test_general_nouns_and_the_function_words_of_the_reviews_language_name_no_subject():
    aspects = {"when": ["time", "day"], "filler": ["und", "auch"], "staff": ["personal", "und"]}
    record = whystars.fit(written_reviews("de", 80), aspects=aspects, chains=1, sweeps=20).record
    assert [topic.id for topic in record.topics if NO_SUBJECT in topic.doubts] == ["when", "filler"]


def test_one_doubtful_aspect_among_many_leaves_the_rest_trusted(reviews, fit):
    aspects = {topic.id: topic.seeds for topic in fit.record.topics if topic.is_aspect} | {"ghosts": ["poltergeist"]}
    record = whystars.fit(reviews, aspects=aspects).record
    assert [topic.id for topic in record.topics if topic.doubts and topic.is_aspect] == ["ghosts"]
    assert record.verdict.level == "trusted"


def test_a_topic_in_doubt_keeps_its_figures_but_is_no_advice(fit):
    first = whystars.overview(fit).findings[0].topic
    topics = [one.model_copy(update={"doubts": ["Doubtful."] * (one.id == first)}) for one in fit.record.topics]
    report = whystars.overview(replace(fit, record=fit.record.model_copy(update={"topics": topics})))
    assert report.priorities[0].topic == first
    assert first not in {topic for finding in report.findings for topic in (finding.topic, *finding.tied_with)}


def test_fits_with_one_error_from_the_text_are_told_apart_by_their_topics(reviews, fit):
    two = whystars.fit(reviews, aspects={"bed": ["bed"], "parking": ["parking"]}, topics=2)
    assert two.record.holdout.rmse == fit.record.holdout.rmse
    assert two.record.holdout.topics_r2 < fit.record.holdout.topics_r2

    poor = replace(fit, annotations=replace(fit.annotations, complaint=fit.annotations.complaint[::-1]))
    assert "topics and effects" in objection(poor, fit)
    assert objection(fit, poor) is None

    earlier = fit.record.holdout.model_dump(exclude={"topics_rmse", "topics_r2", "topics_gain_z"})
    stored = replace(fit, record=fit.record.model_copy(update={"holdout": Holdout(**earlier)}))
    good, bad, small = whystars.side_by_side({"stored": stored, "poor": poor, "two": two}).fits
    assert good.topics_r2 == pytest.approx(fit.record.holdout.topics_r2)
    assert good.topics_rmse_gap.value == 0 < bad.topics_rmse_gap.low
    assert (good.settings, small.settings[0]) == (["aspects: hotels pack", "words alone"], "aspects: bed, parking")
    assert "topics and effects" in objection(poor, stored)


def test_effects_that_explain_nothing_are_unreliable_however_well_the_text_predicts(fit):
    holdout = fit.record.holdout
    blind = holdout.model_copy(update={"topics_rmse": holdout.baseline_rmse, "topics_r2": 0.0})
    verdict = judge(Convergence([], [], 1.0, 400, 0.0), fit.record.model_copy(update={"holdout": blind}), True)
    assert (verdict.level, "topics and their effects" in verdict.reasons[0]) == ("unreliable", True)


@pytest.mark.parametrize(
    ("dispensable", "share", "set_aside"), [([2], 0.1, (2,)), ([1], 0.1, ()), ([1, 2], 0.1, (2,)), ([2], 0.4, ())]
)
def test_only_a_small_dispensable_topic_that_drifts_is_set_aside(dispensable, share, set_aside):
    stars = np.random.default_rng(0).standard_normal((4, 400, 3))
    stars[:, :, 2] += np.linspace(0, 3, 400)
    draws = {"stars": stars, "topic_share": np.tile([0.9 - share, 0.1, share], (4, 400, 1))}
    found = convergence_of_the_rest(draws, np.ones(3, bool), [0, 1, 2], dispensable)
    assert (found.set_aside, found.settled) == (set_aside, bool(set_aside))
    assert found.rhat[2] > 1.2


def test_effects_given_the_topics_are_not_trusted_in_silence_unless_the_topics_come_back(fit):
    def verdict(*stabilities):
        topics = [
            Topic(id=f"t{k}", name="t", colour=0, words=[], stability=one, tentative=one is not None and one < 0.6)
            for k, one in enumerate(stabilities)
        ]
        record = fit.record.model_copy(update={"topics": topics, "details": {"topics_held": True}})
        found = judge(Convergence([], [], 1.0, 400, 0.0), record, True)
        return found.level, " ".join(found.reasons)

    assert verdict(0.9, 0.9, 0.2) == ("trusted", "")
    level, reason = verdict(0.9, 0.2, 0.2)
    assert (level, "2 of the 3 topics" in reason) == ("trusted", True)
    level, reason = verdict(None, None, None)
    assert (level, "no second start" in reason) == ("caution", True)


def test_free_topics_with_no_clauses_are_not_listed():
    table = pl.DataFrame({"text": ["rude staff", "lovely bed", "kind staff", "hard bed"] * 50, "rating": [1, 5] * 100})
    fit = whystars.fit(table, aspects={"staff": ["staff"], "bed": ["bed"]}, topics=6, chains=1, sweeps=20)
    assert [topic.id for topic in whystars.topics(fit).topics] == ["staff", "bed"]
    assert {driver.topic for driver in whystars.drivers(fit).drivers} == {"staff", "bed"}
    assert [topic.empty for topic in fit.summary().topics] == [False] * 2 + [True] * 4


def test_too_few_reviews_to_test_on_are_not_trusted(reviews):
    assert whystars.fit(whystars.Reviews(reviews.table.head(60), reviews.scale)).record.verdict.level != "trusted"


@pytest.mark.parametrize("chains", [1, 4])
def test_convergence_sees_drift_in_the_effects_shown_and_only_there(chains):
    stars = np.random.default_rng(0).standard_normal((chains, 400, 3))
    stars[:, :, 1] += np.linspace(0, 3, 400)
    stars[:, :, 2] = 0
    draws = {"stars": stars, "topic_share": np.full((chains, 400, 2), 0.5)}
    assert convergence(draws, np.array([True, False, True])).settled
    assert not convergence(draws, np.array([True, True, True])).settled


def test_alignment_undoes_a_shuffle_and_does_not_match_strangers():
    rng = np.random.default_rng(0)
    common = rng.dirichlet(np.full(500, 0.1))[:, None]
    topics, strangers = (0.5 * common + 0.5 * rng.dirichlet(np.full(500, 0.05), 8).T for _ in range(2))
    order = rng.permutation(8)
    partners, scores = match_topics(topics[:, order], topics)
    assert partners.tolist() == order.tolist()
    assert scores == pytest.approx(1)
    assert match_topics(topics, strangers)[1].max() < SAME_TOPIC


@pytest.mark.parametrize(("shuffled", "level"), [(False, "caution"), (True, "unreliable")])
def test_reviews_that_only_restate_the_verdict_are_not_trusted(shuffled, level):
    table = pl.DataFrame({"text": ["awful", "terrible", "bad", "good", "great"] * 200, "rating": [1, 1, 2, 4, 5] * 200})
    table = table.with_columns(pl.col("rating").shuffle(seed=0)) if shuffled else table
    record = whystars.fit(whystars.read_reviews(table, text="text")).record
    assert (record.effects, record.verdict.level) == ([], level)
    assert any("no drivers" in reason for reason in record.verdict.reasons)


def test_held_out_reviews_with_one_rating_do_not_put_the_blame_on_the_file(fit):
    rating = pl.when("held_out").then(5.0).otherwise("rating")
    table = fit.reviews.with_columns(rating=rating).drop("held_out")
    verdict = whystars.fit(whystars.Reviews(table, fit.record.scale), sweeps=200).record.verdict
    assert any("all have the same rating" in reason for reason in verdict.reasons)
    assert not any("rating column" in remedy for remedy in verdict.remedies)
