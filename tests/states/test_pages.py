import polars as pl
import pytest
from playwright.sync_api import expect

from support import servers
from support.browser import check_page, expect_refusal, wait_for_charts


@pytest.fixture(scope="module")
def fit(up, chain):
    return servers.fit(up, servers.upload(up, chain.write_csv().encode()))


@pytest.fixture
def visit(up, fit, page):
    page.goto(up.login_link())
    return lambda address: page.goto(f"{up.url}/fits/{fit}/{address}")


def test_the_map_marks_the_planted_state_and_opens_its_sentences(page, visit):
    visit("map")
    expect(page.get_by_role("heading", name="Reviews that complain: cleanliness")).to_be_visible()
    for measure in ("sentiment", "complaint"):
        page.get_by_label("Measure", exact=True).select_option(measure)
        page.wait_for_url(f"**measure={measure}*")
    check_page(page)
    expect(page.locator(".choroplethlocation")).to_have_count(51)
    rows = page.locator("table").first.locator("tbody tr")
    expect(rows.first).to_contain_text("Florida")
    expect(rows.first).to_contain_text("▲")
    expect(rows.filter(has_text="Puerto Rico")).to_contain_text("Too few reviews")
    expect(page.get_by_text("unknown place: 3 reviews")).to_be_visible()
    with page.expect_request(lambda request: all(part in request.url for part in ("state=FL", "polarity=complaint"))):
        page.locator(".scattergeo .point").first.click(force=True)
    quote = page.locator("dialog.panel .quotes li").first
    expect(quote).to_contain_text("FL")
    expect(quote.locator("mark.complaint")).to_be_visible()


def test_another_column_is_ranked_and_its_names_stay_text(page, visit):
    visit("map?by=extra:trip_type&topic=amenities&measure=complaint")
    check_page(page)
    expect(page.locator(".ytick").first).to_have_text("business")
    expect(page.locator(".ytick").filter(has_text="<img src=x")).to_have_count(1)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("link", name="business").click()
    expect(page.locator("dialog.panel .quotes li").first).to_be_visible()


def test_a_table_is_uploaded_regressed_and_removed(page, visit, measures_file):
    visit("outside")
    file = page.get_by_label("Table of measures")
    file.set_input_files({"name": "bad.csv", "mimeType": "text/csv", "buffer": b"city,spend\nParis,1\n"})
    page.get_by_role("button", name="Upload and compare").click()
    expect(page.get_by_role("alert")).to_contain_text("holds US states")
    expect_refusal(page, 422)
    file.set_input_files(measures_file)
    page.get_by_role("button", name="Upload and compare").click()
    expect(page.get_by_text("not between people")).to_have_count(1)
    check_page(page)
    expect(page.get_by_text("Weighted by standard errors")).to_be_visible()
    assert "/coefficients.csv" in page.get_by_role("link", name="CSV of What goes with it").get_attribute("href")

    page.get_by_text("Choose the topics").click()
    for box in page.locator("[name=topics]").all():
        box.set_checked(box.get_attribute("value") == "service")
    page.get_by_role("button", name="Use these topics").click()
    expect(page.get_by_text("on 2 degrees of freedom")).to_be_visible()
    page.get_by_label("Aspects enter as").select_option("complaint")
    expect(page.get_by_text("on 1 degree of freedom")).to_be_visible()
    wait_for_charts(page)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove the measure").click()
    expect(page.get_by_text("not between people")).to_have_count(0)


def test_the_planted_rise_is_listed_and_opens_its_complaints(page, visit):
    visit("changes")
    check_page(page)
    first = page.locator("tbody tr").first
    expect(first).to_contain_text("check-in")
    expect(first).to_contain_text("Rose")
    first.get_by_role("link").last.click()
    expect(page.locator("dialog.panel .quotes li").first).to_contain_text("2026")
    page.get_by_role("button", name="Close").click()
    page.get_by_label("Earlier period, from").fill("2024-01-01")
    page.get_by_role("button", name="Compare").click()
    page.wait_for_url("**baseline_start=2024-01-01*")
    expect(page.locator("tbody tr").first).to_contain_text("check-in")


def test_a_fix_is_recorded_judged_shown_on_trends_and_removed(page, visit, up, fit, chain):
    start = chain["date"].median().date()
    visit("trends?topic=cleanliness&state=FL")
    page.get_by_role("link", name="Did a fix work?").click()
    page.get_by_label("What was done").fill("<b>New</b> cleaners")
    page.get_by_label("In place from").fill(str(start))
    page.get_by_role("button", name="Record the fix").click()
    expect(page.get_by_role("heading", name="<b>New</b> cleaners")).to_be_visible()
    expect(page.get_by_text("Cleanliness, at Florida")).to_be_visible()
    check_page(page)

    dataset = up.api.get(f"/fits/{fit}").json()["dataset_id"]
    [fix] = up.api.get(f"/datasets/{dataset}/fixes").json()
    result = up.api.get(f"/fixes/{fix['id']}/result").json()
    assert result["answer"] != "worked"
    assert result["reviews_after"] == chain.filter(state="FL").filter(pl.col("date") >= start).height
    assert up.api.get(f"/fixes/{fix['id']}/result/periods.csv").text.count("\n") == len(result["periods"]) + 1
    for wrong in ({"topic": "moon"}, {"topic": "service", "where": {"item": "Nowhere Inn"}}):
        assert up.api.post(f"/datasets/{dataset}/fixes", json={"start": str(start), **wrong}).status_code == 422

    visit("trends?topic=cleanliness&state=TX")
    expect(page.get_by_role("link", name="<b>New</b> cleaners")).to_have_count(0)
    visit("trends?topic=cleanliness")
    wait_for_charts(page)
    expect(page.locator(".shape-label-text")).to_have_text("Fix 1")
    page.get_by_role("link", name="<b>New</b> cleaners").click()
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("heading", name="<b>New</b> cleaners")).to_have_count(0)
