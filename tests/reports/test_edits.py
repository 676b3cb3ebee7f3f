from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from whystars.engine.core.errors import InputError
from whystars.engine.core.record import Effect
from whystars.engine.core.settings import FitSettings
from whystars.engine.editing.edits import TopicEdit, apply_edits, merges
from whystars.engine.editing.next_aspects import refit_settings
from whystars.engine.export.notebook import fit_html
from whystars.engine.reports.drivers import drivers
from whystars.engine.reports.headlines.overview import overview
from whystars.engine.reports.sentences import sentences
from whystars.engine.text.vocabulary import Vocabulary

MERGE = {"t3": TopicEdit(merge_into="noise")}


def test_names_and_hiding_reach_the_reports_and_leave_the_fit_alone(fit):
    edits = {"rooms": TopicEdit(hidden=True), "service": TopicEdit(name="<i>Staff</i>"), "gone": TopicEdit(name="x")}
    edited = apply_edits(fit, edits)
    assert overview(edited).findings[0].headline == "Fix <i>Staff</i> first"
    assert "rooms" not in {each.topic for each in sentences(edited, limit=1000).sentences}
    assert "&lt;i&gt;Staff" in fit_html(edited)
    assert "<i>" not in fit_html(edited)
    assert overview(fit).findings[0].headline == "Fix rooms first"


def test_a_merge_pools_mentions_and_estimates_the_effects_again(fit):
    spoiled = replace(fit, draws=fit.draws | {"stars": fit.draws["stars"] * 0})
    merged = apply_edits(spoiled, MERGE)
    assert np.array_equal(merged.annotations.complaint[:, 2], fit.annotations.complaint[:, 2:].max(1))
    assert sentences(merged, "noise").total == sentences(fit, "noise").total + sentences(fit, "t3").total
    assert merged.annotations.share.sum(1) == pytest.approx(1)
    assert merged.record.topics[2].words == ["street", "traffic"]
    effects = {each.topic: each for each in drivers(merged).drivers if each.kind == "complaint"}
    assert set(effects) == {"rooms", "service", "noise"}
    assert effects["noise"].low < -0.6 < effects["noise"].high < -0.45
    assert effects["rooms"].stars == pytest.approx(-1, abs=0.1)


def test_two_topics_that_split_a_clause_own_it_once_merged(fit):
    one = fit.subset(np.flatnonzero((fit.annotations.complaint[:, 2] == 1) & (fit.annotations.mention[:, 3] == 0))[:1])
    half = one.annotations.mentions.filter(topic=2).with_columns(pl.col("probability") / 2)
    halves = np.float32([[0, 0, 0.5, 0.5]])
    split = pl.concat([half, half.with_columns(pl.col("topic") + 1)])
    notes = replace(one.annotations, mentions=split, mention=halves, complaint=halves)
    merged = apply_edits(replace(one, annotations=notes), MERGE).annotations
    assert merged.mentions.select("topic", "probability").rows() == [(2, 1.0)]
    assert merged.complaint.tolist() == [[0, 0, 1, 0]]


def test_a_merged_share_effect_is_the_contrast_of_the_pooled_topic(fit):
    shares, slopes = np.array([0.4, 0.3, 0.2, 0.1]), np.array([0.1, 0.5, -0.2, -0.8])

    def contrast(inside):
        inside = np.isin(np.arange(4), inside)
        return np.average(slopes, weights=shares * inside) - np.average(slopes, weights=shares * ~inside)

    effects = [Effect(topic=topic.id, kind="share") for topic in fit.record.topics]
    draws = {"stars": np.array([[[contrast([k]) for k in range(4)]]]), "topic_share": shares[None, None]}
    merged = apply_edits(replace(fit, record=fit.record.model_copy(update={"effects": effects}), draws=draws), MERGE)
    assert merged.draws["stars"][0, 0] == pytest.approx([contrast([0]), contrast([1]), contrast([2, 3])])


def test_merges_follow_chains_and_refuse_circles(fit):
    chain = MERGE | {"noise": TopicEdit(merge_into="rooms"), "service": TopicEdit(merge_into="vanished")}
    assert merges(fit, chain) == {"t3": "rooms", "noise": "rooms"}
    with pytest.raises(InputError, match="into itself"):
        merges(fit, chain | {"rooms": TopicEdit(merge_into="t3")})


def test_seeds_make_and_free_aspects_in_the_next_fit(fit):
    vocabulary = Vocabulary(["room", "staff", "street", "traffic"], np.int16([0, 1, 2, -1]))
    fit = replace(fit, scorer=SimpleNamespace(vocabulary=vocabulary, word_probabilities=0.6 * np.eye(4) + 0.1))
    assert refit_settings(fit, MERGE) == fit.record.settings
    assert refit_settings(fit, {"t3": TopicEdit(seeds=["pet*"])}).topics == 5, "Traffic needs a topic of its own."
    edits = {"t3": TopicEdit(seeds=["traffic"]), "noise": TopicEdit(seeds=[])}
    settings = refit_settings(fit, edits)
    assert (settings.aspects, settings.topics) == ({"rooms": ["room"], "service": ["staff"], "t3": ["traffic"]}, 4)
    with pytest.raises(InputError, match="holds no word"):
        refit_settings(fit, {"t3": TopicEdit(seeds=["?"])})
    unseeded = replace(fit, record=fit.record.model_copy(update={"settings": FitSettings(model="lda")}))
    with pytest.raises(InputError, match="takes no seed words"):
        refit_settings(unseeded, edits)
