import html
from datetime import UTC, date, datetime, timedelta, timezone
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.core import formats
from whystars.engine.core.report import Estimate
from whystars.engine.reports.trends import TopicPeriod, Trends
from whystars.frontend.figures.theme import label, opens
from whystars.frontend.figures.trends import topic_trend


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.signed(0.126), "+0.13"),
        (formats.signed(-0.126), "−0.13"),
        (formats.signed(-0.001), "0.00"),
        (formats.signed(0.001), "0.00"),
        (formats.percent(0.094), "9.4%"),
        (formats.percent(0.0999), "10%"),
        (formats.percent(None), "–"),
        (formats.counted(1, "review"), "1 review"),
        (formats.counted(1200, "review"), "1,200 reviews"),
        (formats.significant(9123), "9,120"),
        (formats.significant(0.012345), "0.0123"),
        (formats.p_value(0.0004), "<0.001"),
        (formats.period_name(date(2025, 10, 1), "quarter"), "Q4 2025"),
        (formats.moment(datetime(2025, 3, 1, 1, 5, tzinfo=timezone(timedelta(hours=2)))), "28 Feb 2025, 23:05 UTC"),
        (formats.moment(datetime(2025, 3, 1, tzinfo=UTC)), "1 Mar 2025, 00:00 UTC"),
        (formats.duration(150), "2 min"),
    ],
)
def test_figures_read_as_people_write_them(shown, expected):
    assert shown == expected


@given(st.text(alphabet="<>&%{}ab; #37/"))
def test_a_label_is_the_same_text_with_no_tag_or_template(text):
    assert html.unescape(label(text)) == text
    assert not any(part in label(text) for part in ("<", ">", "%{"))


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_points_query_survives_any_text(column, value):
    assert parse_qsl(opens((column, value), topic="t1", polarity=None)) == [(column, value), ("topic", "t1")]


@pytest.mark.parametrize(("first_high", "shown"), [(0.3, [0, 0.04]), (0.03, None)])
def test_one_thin_periods_band_does_not_flatten_a_trend(first_high, shown):
    def year(number, high):
        shares = dict.fromkeys(("mention", "complaint", "praise"), Estimate(value=0.01, low=0, high=high))
        return TopicPeriod(
            start=date(number, 1, 1), end=date(number, 12, 31), topic="a", name="a", reviews=50, **shares
        )

    years = [year(2020, first_high), *(year(number, 0.02) for number in range(2021, 2025))]
    report = Trends(period="year", undated=0, stray_dates=0, periods=[], topics=years)
    assert topic_trend(report, "a")["layout"]["yaxis"].get("range") == shown
