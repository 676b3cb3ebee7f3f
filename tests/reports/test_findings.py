import json
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import proportion_confint

from support.planted import planted_fit
from whystars.engine.core.errors import InputError
from whystars.engine.export.bulk import bulk_files
from whystars.engine.export.notebook import fit_html
from whystars.engine.export.spreadsheets import to_csv, to_xlsx
from whystars.engine.reports.comparison import compare
from whystars.engine.reports.filter_choices import filter_choices
from whystars.engine.reports.headlines.overview import overview
from whystars.engine.reports.method import method
from whystars.engine.reports.search import search_reviews
from whystars.engine.reports.sentences import sentences
from whystars.engine.reports.side_by_side import side_by_side
from whystars.engine.reports.topics import topics
from whystars.engine.reports.trends import trends
from whystars.engine.result.filters import Filters

TEXAS = Filters(state=("TX",))


def test_the_overview_finds_what_was_planted(fit):
    report = overview(fit)
    headlines = [finding.headline for finding in report.findings]
    assert headlines[:2] == ["Fix rooms first", "Complaints about rooms are worst in Texas"]
    assert headlines[-2:] == ["Complaints about rooms are rising", "Keep earning praise for service"]
    assert len(headlines) <= 5
    assert report.priorities[0].gain == pytest.approx(fit.annotations.complaint[:, 0].mean(), rel=0.01)


def test_the_overview_claims_no_place_or_trend_where_none_was_planted():
    report = overview(planted_fit(texas=0, rise=0))
    assert [finding.kind for finding in report.findings] == ["fix", "fix", "keep"]
    assert report.unclear == [
        "No state is clearly worst for rooms.",
        "No item is clearly worst for rooms.",
        "Complaints about rooms show no clear change.",
    ]


def test_the_overview_speaks_of_states_even_when_only_an_item_stands_out():
    level = planted_fit(texas=0, rise=0)
    bad = (level.annotations.complaint[:, 0] > 0.5) & (np.arange(level.reviews.height) % 4 == 0)
    items = np.where(bad, "Bad Inn", level.reviews["item"].fill_null("Inn").to_numpy())
    report = overview(replace(level, reviews=level.reviews.with_columns(item=pl.Series(items.tolist()))))
    assert report.findings[1].headline == "Complaints about rooms are worst at Bad Inn"
    assert "No state is clearly worst for rooms." in report.unclear


def test_a_rise_in_another_topic_is_a_finding_of_its_own(fit):
    costly_service = fit.draws["stars"] * np.where(np.arange(8) == 1, 10, 1)
    findings = overview(replace(fit, draws=fit.draws | {"stars": costly_service})).findings
    assert [finding.headline for finding in findings if finding.kind == "trend"] == [
        "Complaints about rooms are rising",
    ]
    assert findings[0].headline == "Fix service first"


def test_a_free_topic_that_costs_most_comes_first_in_quotation_marks(fit):
    costly = fit.draws["stars"] * np.where(np.arange(8) == 3, 20, 1)
    report = overview(replace(fit, draws=fit.draws | {"stars": costly}))
    assert (report.findings[0].headline, report.priorities[0].name) == ("Fix “t3” first", "t3")


def bare(fit):
    """Without ratings, dates, states or items."""
    gone = [pl.lit(None, fit.reviews.schema[name]).alias(name) for name in ("rating", "date", "state", "item")]
    return replace(
        fit,
        reviews=fit.reviews.with_columns(gone),
        record=fit.record.model_copy(update={"effects": [], "scale": None}),
        annotations=replace(fit.annotations, predicted=fit.annotations.predicted * np.nan),
        draws=fit.draws | {"stars": fit.draws["stars"][:, :, :0]},
    )


def test_text_alone_still_gives_findings(fit):
    assert [finding.headline for finding in overview(bare(fit)).findings] == [
        "Reviews most often complain about rooms",
        "Reviews most often praise service",
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("reviews", [0, 1, 2, 50])
@pytest.mark.parametrize("prepare", [bare, lambda fit: fit], ids=["text alone", "full"])
def test_every_report_copes_with_little(fit, prepare, reviews):
    few = prepare(fit).subset(np.arange(reviews))
    reports = [make(few) for make in (overview, topics, sentences, search_reviews, trends, method, filter_choices)]
    reports.append(side_by_side({"only": few}))
    if reviews > 1:
        reports.append(compare(few, Filters(extra={"trip": ("work",)}), Filters(extra={"trip": ("work", "fun")})))
    for report in reports:
        json.dumps(report.model_dump(), allow_nan=False, default=str)
        assert to_xlsx(report.tables())
        assert all(to_csv(table).count(b",") for table in report.tables().values())
    assert fit_html(few)
    assert json.loads(bulk_files(few)["manifest.json"])["files"][1]["rows"] == reviews


def test_trends_match_a_count_by_hand(fit):
    february = fit.reviews.filter(pl.col("date").is_between(date(2024, 2, 1), date(2024, 2, 29)))
    report = trends(fit, "rooms")
    period, row = report.periods[13], report.topics[13]
    assert (period.start, period.end, period.reviews) == (date(2024, 2, 1), date(2024, 2, 29), february.height)
    assert period.rating.value == pytest.approx(february["rating"].mean())
    hits = february["text"].str.contains("room was awful").sum()
    assert (row.complaint.low, row.complaint.high) == pytest.approx(
        proportion_confint(hits, row.reviews, method="wilson")
    )
    assert len(trends(fit, period="quarter").topics) == 8 * 4


def test_a_gap_is_put_down_to_the_aspect_that_causes_it(fit):
    report = compare(fit, TEXAS)
    assert report.aspects[0].topic == "rooms"
    assert report.explained.value == pytest.approx(sum(aspect.stars.value for aspect in report.aspects))
    assert abs(report.unexplained) < 0.08  # Three standard errors of the ratings' noise.
    assert "lower for Texas against the rest." in report.text
    assert "The clearest reasons: rooms (−0.2" in report.text
    mirrored = compare(fit, Filters(state=("CA", "NY")), TEXAS)
    assert mirrored.explained.low == pytest.approx(-report.explained.high)


def test_the_intervals_of_a_gap_cover_the_truth():
    reports = [compare(planted_fit(400, seed), TEXAS) for seed in range(100)]
    rooms = [next(aspect.stars for aspect in report.aspects if aspect.topic == "rooms") for report in reports]
    for estimates in (rooms, [report.gap for report in reports]):
        assert sum(each.low < -0.25 < each.high for each in estimates) >= 89  # The 0.5% point of Binomial(100, 0.95).
        half_width = np.mean([each.high - each.value for each in estimates])
        assert half_width == pytest.approx(1.96 * np.std([each.value for each in estimates]), rel=0.2)


@pytest.mark.parametrize(
    ("segment", "message"), [(Filters(), "Choose a segment"), (Filters(state=("WA",)), "in Washington")]
)
def test_a_comparison_needs_two_sides(fit, segment, message):
    with pytest.raises(InputError, match=message):
        compare(fit, segment)


def test_fits_are_judged_on_the_reviews_that_all_held_out(fit):
    worse = replace(fit, annotations=replace(fit.annotations, predicted=fit.annotations.predicted + 0.5))
    report = side_by_side({"good": fit, "worse": worse.subset(np.arange(2000)), "unrated": bare(fit)})
    good, bad, unrated = report.fits
    errors = (fit.annotations.predicted - fit.reviews["rating"].to_numpy())[:2000:10]
    assert (report.reviews, good.rmse) == (200, pytest.approx(np.sqrt(np.mean(errors**2))))
    assert 0 < bad.rmse_gap.low < bad.rmse_gap.value == pytest.approx(bad.rmse - good.rmse)
    assert unrated.rmse is None


def test_the_method_traces_the_effects_that_mixed_worst(fit):
    traces = method(fit).traces
    assert [(trace.quantity, trace.chain) for trace in traces[1:3]] == [("log likelihood", 2), ("t3 praise", 1)]
    assert traces[2].values == pytest.approx(fit.draws["stars"][0, ::2, -1], abs=1e-4)
