"""The folder that `whystars fit` writes, and its report in a browser with no network."""

import json

import polars as pl
import pytest
from playwright.sync_api import expect

import whystars
from support.browser import check_page
from support.marked_up import MARKUP, marked_up_reviews
from whystars.engine.editing.edits import TopicEdit, apply_edits
from whystars.frontend.bundle import write_bundle


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    fit = whystars.fit(marked_up_reviews(2500), chains=2, sweeps=40, threads=1)
    folder = tmp_path_factory.mktemp("bundle") / "new"
    write_bundle(apply_edits(fit, {"cleanliness": TopicEdit(name=f"={MARKUP}")}), folder)
    return folder


def test_tables_agree_with_the_summary_and_hold_no_formula(bundle):
    summary = json.loads((bundle / "summary.json").read_text())
    drivers = pl.read_csv(bundle / "drivers.csv")
    assert drivers["stars"].to_list() == pytest.approx([driver["stars"] for driver in summary["drivers"]], abs=1e-3)
    names = pl.read_csv(bundle / "topics.csv")["name"]
    assert names.str.contains(MARKUP, literal=True).sum() == 1
    assert not names.str.starts_with("=").any()


def test_the_report_draws_offline_and_prints_within_the_page(bundle, page):
    page.context.set_offline(True)
    page.goto((bundle / "report.html").as_uri())
    check_page(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Synthetic data")
    assert page.locator(".choroplethlocation").count() >= 50
    assert page.locator("[data-planted]").count() == 0
    assert page.locator("svg text", has_text=f"={MARKUP}").count() >= 2

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    a4_within_margins = 688
    page.set_viewport_size({"width": a4_within_margins, "height": 1000})
    edges = page.locator(".plot svg.main-svg").evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    assert 0 < max(edges) <= a4_within_margins
