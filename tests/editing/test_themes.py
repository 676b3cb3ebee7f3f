"""Theme edits in the library, on themes whose reviews and stars are known exactly."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.planted import planted_fit
from whystars.engine.core.annotations import THEMED_SCHEMA
from whystars.engine.core.record import Theme
from whystars.engine.sampling.effects import learnt_from
from whystars.frontend.bundle import report_html

THEMES = {"h1": ("rooms", -1, -1.0), "h2": ("service", -1, -0.4), "h3": ("noise", -1, -0.6), "h4": ("rooms", 1, 0.2)}
"""Each takes all of one topic's clauses of one sign, and is worth so many stars."""


@pytest.fixture(scope="module")
def fit():
    plain = planted_fit(600)
    ids, rated = [topic.id for topic in plain.record.topics], learnt_from(plain.reviews)
    themes, clauses = [], []
    for k, (name, (topic, sign, _)) in enumerate(THEMES.items()):
        own = plain.annotations.mentions.filter(topic=ids.index(topic), polarity=sign)
        clauses.append(own.with_columns(theme=k, likeness=1.0).select(*THEMED_SCHEMA).cast(THEMED_SCHEMA))
        kind, count = "praise" if sign > 0 else "complaint", rated[own["review"]].sum()
        themes.append(Theme(id=name, topic=topic, kind=kind, name=f"Theme {k}", rated_reviews=count))
    stars = np.random.default_rng(0).normal([stars for *_, stars in THEMES.values()], 0.05, (1, 200, len(THEMES)))
    return replace(
        plain,
        record=plain.record.model_copy(update={"themes": themes}),
        annotations=replace(plain.annotations, themed=pl.concat(clauses).sort("review", "start")),
        draws=plain.draws | {"theme_stars": stars},
    )


def shown(fit, edits=None):
    return {row.id: row for row in whystars.themes(whystars.apply_edits(fit, edits or {})).themes}


def test_themes_are_renamed_moved_and_hidden_and_the_fit_is_left_alone(fit):
    rows = shown(
        fit, {"h1": {"name": "theme 1", "move_to": "noise"}, "h3": {"hidden": True}, "h4": {"move_to": "gone"}}
    )
    assert {row.id: (row.name, row.topic) for row in rows.values()} == {
        "h1": ("theme 1", "noise"),
        "h2": ("Theme 1 (h2)", "service"),
        "h4": ("Theme 3", "rooms"),
    }
    assert (shown(fit)["h1"].name, len(shown(fit))) == ("Theme 0", 4)


def test_a_merge_counts_each_review_once_and_keeps_the_stars_that_its_parts_cost(fit):
    merged = whystars.apply_edits(fit, {"h3": {"merge_into": "h2"}, "h2": {"merge_into": "h1"}})
    said, rated = fit.annotations.complaint[:, :3], learnt_from(fit.reviews)
    either = said.any(1)
    assert either.sum() < said.sum(), "Some reviews must make two of the complaints."
    wanted = fit.draws["theme_stars"][0, :, :3] @ said[rated].sum(0) / either[rated].sum()
    assert merged.draws["theme_stars"][0, :, 0] == pytest.approx(wanted)
    assert merged.record.themes[0].rated_reviews == either[rated].sum()
    assert {row.id: row.reviews for row in whystars.themes(merged, kind="complaint").themes} == {"h1": either.sum()}
    assert [row.id for row in whystars.themes(merged, theme="h3").themes] == ["h1"]
    assert shown(fit)["h1"].stars == pytest.approx(-1, abs=0.02)


def test_a_filtered_fit_can_be_merged_even_if_none_of_its_reviews_say_either(fit):
    silent = whystars.Filters(rating_min=1).apply(fit.subset(fit.annotations.complaint.sum(1) == 0))
    stars = whystars.apply_edits(silent, {"h2": {"merge_into": "h1"}}).draws["theme_stars"][0, :, 0]
    assert -1 < stars.mean() < -0.4


def test_themes_follow_their_topic_unless_they_were_moved(fit):
    edits = {"rooms": {"hidden": True}, "noise": {"merge_into": "service"}, "h4": {"move_to": "noise"}}
    assert {row.topic for row in shown(fit, edits).values()} == {"service"}
    assert set(shown(fit, edits)) == {"h2", "h3", "h4"}


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ({"h1": {"merge_into": "h4"}}, "only into another complaint theme"),
        ({"h1": {"merge_into": "rooms"}}, "only into another complaint theme"),
        ({"rooms": {"merge_into": "h1"}}, "only into another topic"),
        ({"h1": {"merge_into": "h2"}, "h2": {"merge_into": "h1"}}, "into itself"),
        ({"h1": {"move_to": "h2"}}, "only to a topic"),
        ({"rooms": {"move_to": "noise"}}, "Only a theme"),
        ({"h1": {"seeds": ["smell"]}}, "no seed words"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(fit, edits, reason):
    with pytest.raises(whystars.InputError, match=reason):
        whystars.apply_edits(fit, edits)


def test_the_report_marks_a_new_theme_and_leaves_out_a_hidden_one(fit):
    themes = [theme.model_copy(update={"new": theme.id == "h2"}) for theme in fit.record.themes]
    marked = replace(fit, record=fit.record.model_copy(update={"themes": themes}))
    page = report_html(whystars.apply_edits(marked, {"h3": {"hidden": True}}), download="report.html")
    named = set(re.findall(r'<span class="theme">(.*?)</span> (<span title="The fit before)?', page))
    assert {(name, bool(new)) for name, new in named} == {("Theme 0", False), ("Theme 1", True), ("Theme 3", False)}
