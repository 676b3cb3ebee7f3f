"""The Method report gives diagnostics of the draws that a fit shows, and of no others."""

from dataclasses import replace

import polars as pl
import pytest
from arviz_stats.base import array_stats

import whystars
from whystars.engine.core.record import Verdict
from whystars.engine.editing.merging import BEFORE_MERGES, merge_topics

SEEDS = {"service": ["staff", "service"], "food": ["breakfast", "food"], "bed": ["bed", "pillows"]}
SHORT = {"chains": 2, "sweeps": 60, "aspects": SEEDS}


def has_only_diagnostics_of_shares(fit):
    report = whystars.method(fit)
    kept = [(k, topic) for k, topic in enumerate(fit.record.topics) if not topic.merged_into]
    assert report.effects_drawn == "from labels"
    assert {(term.rhat, term.ess) for term in report.terms} == {(None, None)}
    assert [row.name for row in report.topic_shares] == [topic.name for _, topic in kept]
    assert [row.rhat for row in report.topic_shares] == pytest.approx(
        [float(array_stats.rhat(fit.draws["topic_share"][:, :, k])) for k, _ in kept]
    )
    assert {trace.quantity for trace in report.traces} <= {"log likelihood", *(f"{t.name} share" for _, t in kept)}
    return report


def test_seeded_lda_has_diagnostics_for_each_topic(reviews):
    assert has_only_diagnostics_of_shares(whystars.fit(reviews, model="seeded-lda", **SHORT)).pairs == []


def test_factorial_lda_names_the_aspect_of_each_figure(reviews):
    report = has_only_diagnostics_of_shares(whystars.fit(reviews, model="factorial-lda", **SHORT))
    for row in report.topic_shares:
        assert sum(pair.share for pair in report.pairs if pair.name == row.name) == pytest.approx(row.share)


def test_a_merge_leaves_no_r_hat_of_the_draws_that_it_replaced(fit):
    assert whystars.method(fit).effects_drawn == "with topics"
    merged = merge_topics(fit, {fit.record.topics[1].id: fit.record.topics[0].id})
    has_only_diagnostics_of_shares(merged)
    assert {effect.rhat for effect in merged.record.effects} == {None}
    assert merged.record.verdict == fit.record.verdict


def test_after_merges_the_verdicts_reasons_say_once_that_they_are_of_the_topics_as_fitted(fit):
    verdict, ids = Verdict(level="caution", reasons=["R-hat reaches 1.1."]), [one.id for one in fit.record.topics]
    doubted = replace(fit, record=fit.record.model_copy(update={"verdict": verdict}))
    merged = merge_topics(merge_topics(doubted, {ids[1]: ids[0]}), {ids[2]: ids[0]}).record.verdict
    assert (merged.level, merged.reasons) == ("caution", ["R-hat reaches 1.1.", BEFORE_MERGES])
    assert verdict.reasons == ["R-hat reaches 1.1."]


def test_a_fit_that_learns_from_labels_draws_no_effects_to_throw_away(reviews):
    texts = reviews.table["text"].str.split(". ").explode()
    gold = pl.concat(
        pl.DataFrame({"text": texts.filter(texts.str.contains(word)).head(40), "aspects": aspect})
        for word, aspect in (("breakfast", "food"), ("staff", "service"))
    )
    fit = whystars.fit(reviews, gold=gold, **SHORT)
    assert fit.scorer.learner is not None
    assert not any("R-hat" in reason for reason in has_only_diagnostics_of_shares(fit).verdict.reasons)
    assert fit.record.verdict.level == "caution"


def test_a_merged_share_has_the_r_hat_of_its_pooled_draws(reviews):
    fit = whystars.fit(reviews, model="lda", topics=4, chains=2, sweeps=300)
    merged = merge_topics(fit, {"t1": "t3"})
    report = whystars.method(merged)
    assert report.effects_drawn == "given topics"
    assert [term.stability for term in report.terms] == [topic.stability for topic in fit.record.topics[1:]]
    assert report.terms[1].rhat == pytest.approx(array_stats.rhat(merged.draws["stars"][:, :, 1]))
    assert report.terms[1].rhat != fit.record.effects[2].rhat
