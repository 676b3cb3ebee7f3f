"""Every report on a theme, and the files that carry themes."""

import datetime
import io
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.stored import holds
from whystars.engine.editing.erasure import erase_deleted
from whystars.engine.export.bulk import bulk_files
from whystars.engine.result.theme_view import reviews_saying
from whystars.frontend.bundle import report_html, write_bundle

REVIEWS, DAYS, FIRST_DAY = 6000, 60, datetime.date(2024, 1, 1)
STATES = ["CA", "TX", "NY", "FL", "OH", "WA", "GA", "IL", "CO", "OR"]


@pytest.fixture(scope="module")
def top(fit):
    return next(row for row in whystars.themes(fit).leading(10) if row.topic)


def saying(fit, theme):
    column = [one.id for one in fit.record.themes].index(theme)
    return reviews_saying(fit).of_columns([column]).dense()[:, 0] > 0


def spread(fit, theme=None, seed=0):
    """The fit's reviews, dealt at random to days and 20 inns. The theme is commoner at Inn 0, and in the last month."""
    random = np.random.default_rng(seed)
    inn, day = random.integers(20, size=REVIEWS), random.integers(DAYS, size=REVIEWS)
    rows = random.integers(fit.reviews.height, size=REVIEWS)
    if theme:
        planted = random.random(REVIEWS) < 0.4 * (inn == 0) + 0.1 * (day >= DAYS // 2)
        rows[planted] = random.choice(np.flatnonzero(saying(fit, theme)), planted.sum())
    table = fit.reviews[rows].with_columns(
        id=pl.int_range(REVIEWS).cast(str),
        item=pl.Series([f"Inn {number}" for number in inn]),
        state=pl.Series(STATES).gather(inn % len(STATES)),
        date=pl.Series([FIRST_DAY + datetime.timedelta(int(number)) for number in day]),
    )
    return replace(fit, reviews=table, annotations=fit.annotations.take(rows))


@pytest.fixture(scope="module")
def planted(fit, top):
    return spread(fit, top.id)


def test_a_theme_heads_a_managers_advice_once_enough_reviews_say_it(planted, top):
    said, inn = saying(planted, top.id), (planted.reviews["item"] == "Inn 0").to_numpy()
    first = whystars.segment_scorecard(planted, "Inn 0", rival=("Inn 1",)).fixes[0]
    assert (first.topic, first.theme, first.headline) == (top.topic, top.id, top.name)
    leader, rival = first.themes[0], (planted.reviews["item"] == "Inn 1").to_numpy()
    assert (leader.theme, leader.reviews) == (top.id, said[inn].sum())
    assert (leader.reach, leader.other_reach) == pytest.approx((said[inn].mean(), said[rival].mean()))

    four = planted.subset(~inn | (said & (np.cumsum(said & inn) <= 4)))
    [fix] = [one for one in whystars.segment_scorecard(four, "Inn 0").fixes if one.topic == top.topic]
    assert (fix.theme, fix.headline, fix.themes[0].theme) == (None, fix.name, top.id)


def test_a_theme_that_is_a_small_part_of_its_topic_heads_no_advice(planted, top):
    said = saying(planted, top.id)
    rare = with_stars(planted.subset(~said | (np.cumsum(said) <= 6)), {top.id: -1})
    complaint = rare.annotations.complaint.copy()
    complaint[:, [topic.id for topic in rare.record.topics].index(top.topic)] = 1
    one_inn = rare.reviews.with_columns(item=pl.lit("Inn"))
    everyone_complains = replace(rare, reviews=one_inn, annotations=replace(rare.annotations, complaint=complaint))
    fix = whystars.segment_scorecard(everyone_complains, "Inn").fixes[0]
    assert (fix.topic, fix.reviews, fix.theme) == (top.topic, one_inn.height, None)
    assert {theme.theme: theme.reviews for theme in fix.themes}[top.id] == 6


def test_a_mild_clause_gives_way_to_a_plain_complaint(planted):
    def first_quote(mild_length):
        sentiment = pl.when(pl.col("stop") - pl.col("start") == mild_length).then(-0.6).otherwise(-1.0)
        themed = planted.annotations.themed.with_columns(sentiment=sentiment.cast(pl.Float32))
        fit = replace(planted, annotations=replace(planted.annotations, themed=themed))
        return whystars.segment_scorecard(fit, "Inn 0").fixes[0].quotes[0].text

    typical = first_quote(mild_length=0)
    assert first_quote(mild_length=len(typical)) != typical


def test_a_shared_sheet_names_a_theme_from_its_own_reviews_and_never_by_a_list_of_words(planted, top):
    def headline(name, **asked):
        themes = [one.model_copy(update={"name": name}) if one.id == top.id else one for one in planted.record.themes]
        renamed = replace(planted, record=planted.record.model_copy(update={"themes": themes}))
        return whystars.segment_scorecard(renamed, "Inn 0", **asked).fixes[0].headline

    assert headline("Said at another inn") == "Said at another inn"
    own = headline("Said at another inn", own_names=True)
    assert planted.reviews.filter(item="Inn 0")["text"].str.to_lowercase().str.contains(own.lower(), literal=True).any()
    assert headline("Stale, switched, wrong") != "Stale, switched, wrong"


def with_stars(fit, stars):
    """The fit with these stars for the themes named, and none for the others."""
    values = np.array([stars.get(theme.id, 0) for theme in fit.record.themes])
    noise = np.random.default_rng(0).normal(0, 0.02, fit.draws["theme_stars"].shape)
    return replace(fit, draws=fit.draws | {"theme_stars": values + noise})


def with_theme(fit, theme, **changes):
    themes = [one.model_copy(update=changes) if one.id == theme else one for one in fit.record.themes]
    return replace(fit, record=fit.record.model_copy(update={"themes": themes}))


@pytest.mark.parametrize("filters", [{}, {"state": ["CA", "TX"]}])
def test_every_report_counts_the_same_reviews(planted, top, filters):
    fit = whystars.Filters(**filters).apply(planted)
    scores = whystars.review_scores(fit)
    expected = set(scores.filter(pl.col("themes").str.split(" ").list.contains(top.id))["id"])
    [row] = whystars.themes(fit, theme=top.id).themes
    assert row.reviews == len(expected)
    assert row.reach_low < row.reach == len(expected) / scores.height < row.reach_high
    assert {one.review for one in whystars.sentences(fit, theme=top.id, limit=REVIEWS).sentences} == expected
    found = whystars.search_reviews(fit, theme=top.id, limit=REVIEWS).reviews
    assert {one.id for one in found if top.id in [mark.theme for mark in one.marks]} == expected
    months = whystars.trends(fit, theme=top.id).topics
    assert sum(month.complaint.value * month.reviews for month in months) == pytest.approx(row.reviews)
    states = whystars.segment_estimates(fit, measure="complaint", theme=top.id)
    assert states.overall[0].raw == pytest.approx(row.reach)
    assert whystars.what_if(fit, theme=top.id, change=-0.5).stars == pytest.approx(row.gain / 2)


def test_a_theme_that_is_unknown_or_that_nobody_in_view_says(fit, top):
    for report in (whystars.themes, whystars.sentences, whystars.trends, whystars.what_changed, whystars.what_if):
        with pytest.raises(whystars.InputError, match="no theme 'h0'"):
            report(fit, theme="h0")
    for rows in (~saying(fit, top.id), np.zeros(fit.reviews.height, bool)):
        others = fit.subset(rows)
        assert whystars.sentences(others, theme=top.id).total == 0
        assert whystars.themes(others, theme=top.id).themes == []
        assert top.id not in [finding.theme for finding in whystars.overview(others).findings]


def test_an_outside_measure_is_regressed_on_a_theme(planted, top):
    reach = {
        row.segment: row.raw for row in whystars.segment_estimates(planted, theme=top.id, measure="share").estimates
    }
    measures = pl.DataFrame({"state": STATES, "cost": [1000 * reach[state] + k % 2 for k, state in enumerate(STATES)]})
    last = whystars.regress_outside(planted, measures, theme=top.id).coefficients[-1]
    assert (last.topic, last.low > 0) == (top.id, True)


def test_the_overview_says_of_its_theme_only_what_is_beyond_chance(fit, planted, top):
    report = whystars.overview(with_stars(planted, {top.id: -0.9}))
    first, second = report.findings[:2]
    assert (first.headline, first.theme, first.topic) == (f"Fix “{top.name}” first", top.id, top.topic)
    assert f"in {saying(planted, top.id).sum():,} reviews" in first.text
    assert "0.90 stars less" in first.text
    assert "It is worst at Inn 0, and rising." in first.text
    assert (second.theme, second.headline[:17]) == (None, "Added up by topic")
    assert next(one.theme for one in report.findings if one.kind == "trend") == top.id
    priority = next(row for row in report.priorities if row.topic == top.topic)
    assert priority.themes[0] == top.id
    assert 0 <= priority.without_theme < 1

    level = whystars.overview(with_stars(spread(fit), {top.id: -0.9})).findings[0]
    assert (level.theme, "It is" in level.text) == (top.id, False)


def test_themes_tie_and_one_with_no_topic_or_no_cost_does_not_lead(fit, top):
    level = spread(fit)
    other = next(row for row in whystars.themes(fit).leading(10) if row.topic and row.id != top.id)
    even = {theme: -0.05 / saying(level, theme).mean() for theme in (top.id, other.id)}
    first = whystars.overview(with_stars(level, even)).findings[0]
    assert {first.theme, *first.tied_themes} == set(even)
    assert first.headline.endswith("first: they are tied")
    for changes in ({"topic": None}, {"hidden": True}):
        first = whystars.overview(with_theme(with_stars(level, even), top.id, **changes)).findings[0]
        assert first.headline == f"Fix “{other.name}” first"
    first = whystars.overview(with_stars(level, {})).findings[0]
    assert (first.kind, first.theme) == ("fix", None)


def test_what_changed_and_compare_find_the_planted_theme_and_seldom_any_by_chance(fit, planted, top):
    report = whystars.what_changed(with_theme(planted, top.id, new=True))
    alert = report.theme_alerts[0]
    assert (alert.theme, alert.topic, alert.direction, alert.by, alert.new) == (top.id, top.topic, "rose", None, True)
    assert alert.message.startswith(f"The new complaint “{top.name}” rose")
    assert {row.topic for row in report.overall} == {topic.id for topic in fit.record.topics if not topic.hidden}
    assert [row.theme for row in whystars.what_changed(planted, theme=top.id).themes] == [top.id]

    inn = whystars.Filters(item=["Inn 0"])
    gap = whystars.compare(planted, inn).themes[0]
    assert (gap.theme, gap.differs, gap.stars.value < 0) == (top.id, True, True)
    assert gap.difference.low < gap.segment_reach - gap.other_reach < gap.difference.high
    assert whystars.compare(planted, inn, theme=top.id).themes == [gap]

    # At the promised rates of 1.25% and 5%, more than these would come under one time in fifty.
    unplanted = [spread(fit, seed=seed) for seed in range(20)]
    assert sum(bool(whystars.what_changed(one).theme_alerts) for one in unplanted) <= 2
    assert sum(any(row.differs for row in whystars.compare(one, inn).themes) for one in unplanted) <= 3


def test_the_files_carry_themes_and_names_stay_text(fit, top, tmp_path):
    marked = with_theme(fit, top.id, name="=<b>1+1", named_automatically=False)
    write_bundle(marked, tmp_path)
    table = pl.read_csv(tmp_path / "themes.csv")
    assert table.columns == ["id", "topic", "kind", "name", "reviews", "reach", "stars", "low", "high", "gain"]
    assert table.filter(id=top.id).select("name", "reviews").row(0) == ("'=<b>1+1", top.reviews)
    assert "=&lt;b&gt;1+1" in marked._repr_html_()

    files = bulk_files(fit)
    clauses, draws = (pl.read_parquet(io.BytesIO(files[f"{name}.parquet"])) for name in ("themes", "draws"))
    assert clauses.filter(theme=top.id)["review"].n_unique() == top.reviews
    assert draws.filter(theme=top.id)["value"].mean() == pytest.approx(top.stars)


def test_a_fit_from_words_has_the_header_of_themes_csv_alone(reviews, tmp_path):
    write_bundle(whystars.fit(reviews.head(150), encoder="none", chains=1, sweeps=10), tmp_path)
    assert (tmp_path / "themes.csv").read_text("utf-8-sig") == "id,topic,kind,name,reviews,reach,stars,low,high,gain\n"


def test_a_name_leaves_with_the_reviews_that_it_quotes(fit, top, tmp_path):
    name = top.name.lower()
    others = fit.subset(~fit.reviews["text"].str.to_lowercase().str.contains(name, literal=True).to_numpy())
    assert saying(others, top.id).any()
    assert name in json.dumps(whystars.themes(others).model_dump(), ensure_ascii=False).lower()
    assert name not in report_html(others, "some reviews").lower()
    assert not any(holds(data, name) for data in bulk_files(others, "some reviews").values())
    others.save(tmp_path)
    assert not holds((tmp_path / "model.zip").read_bytes(), name)
    [renamed] = whystars.themes(erase_deleted(fit, others.reviews), theme=top.id).themes
    assert renamed.name.lower() != name
    assert any(renamed.name.lower() in text.lower() for text in others.reviews["text"])
