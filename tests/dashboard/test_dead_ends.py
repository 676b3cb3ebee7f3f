"""No page loses what was typed, or leaves its user with nowhere to go. In Chromium against `whystars up`."""

import io
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from support import servers
from support.browser import NARROW, check_page, expect_refusal, wait_for_charts
from support.scenes import demo_csv


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def message_beside(field):
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_be_focused()
    return field.page.locator(f"#{field.get_attribute('aria-describedby')}").inner_text()


def mark_the_page(page):
    """Returns a check that the page has not been loaded again since."""
    page.evaluate("window.marked = true")
    return lambda: page.evaluate("window.marked === true")


@pytest.mark.parametrize(
    ("body", "errors"),
    [
        ({"topics": 500}, {"topics": "Give 128 or less or 'auto'."}),
        ({"chains": "many", "colour": 1}, {"chains": "Give a whole number.", "colour": "There is no such field."}),
        ({"aspects": {"pool": {"seeds": 3}}}, {"aspects.pool.seeds": "Give a list."}),
    ],
)
def test_a_refusal_names_each_field_in_plain_words(up, chain, body, errors):
    problem = up.api.post(f"/datasets/{chain.dataset}/fits", json=body).json()
    assert [one["field"] for one in problem["errors"]] == list(errors)
    assert all(one["message"].startswith(errors[one["field"]]) for one in problem["errors"])
    assert all(f"{field}: {message}" in problem["detail"] for field, message in errors.items())


def test_a_form_keeps_its_input_through_a_refusal_a_finished_job_and_an_ended_session(page, go, up, chain):
    dataset = servers.upload(up, demo_csv(200))
    running = up.api.post(f"/datasets/{dataset}/fits", json={"sweeps": 100_000, "chains": 1}).json()["job"]
    go(f"/datasets/{dataset}")
    is_same_page = mark_the_page(page)
    page.locator("input[type=file]").set_input_files({"name": "more.csv", "mimeType": "text/csv", "buffer": b"a"})
    page.get_by_text("Settings", exact=True).click()
    topics = page.get_by_label("Topics", exact=True)
    topics.fill("500")
    up.api.post(f"/jobs/{running}/cancel").raise_for_status()
    expect(page.locator("[data-job]")).to_have_count(0)
    expect(topics).to_be_focused()
    expect(page.locator(".drop")).to_contain_text("more.csv")
    assert is_same_page()

    page.set_viewport_size(NARROW)
    page.get_by_text("Settings", exact=True).click()
    press(page, "Fit 200 reviews")
    assert message_beside(topics).startswith("Give 128 or less")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect_refusal(page, 422)
    check_page(page)
    topics.fill("7")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.context.clear_cookies()
    press(page, "Fit 200 reviews")
    page.get_by_label("Your key").fill(chain.key)
    expect_refusal(page, 401)
    press(page, "Sign in")
    expect(topics).to_have_value("7")
    expect(topics).to_be_visible()


def test_choosing_what_a_page_shows(page, go, chain):
    go(f"/fits/{chain.fit}/reviews")
    is_same_page = mark_the_page(page)
    page.get_by_text("Filter reviews").click()
    start = page.get_by_label("From", exact=True)
    start.fill("2025-06-01")
    page.get_by_label("To", exact=True).fill("2025-01-01")
    press(page, "Apply filters")
    assert "Swap the dates" in message_beside(start)
    expect_refusal(page, 422)
    expect(start).to_have_value("2025-06-01")

    suggested = page.locator("datalist option[value='Lone Inn 919']")
    expect(suggested).to_have_count(0)
    page.get_by_label("Item", exact=True).fill("inn 919")
    expect(suggested).to_have_count(1)
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Skip to the content").press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    asked = []
    page.on("request", lambda request: "/reviews?" in request.url and asked.append(request.url))
    page.get_by_role("searchbox").press_sequentially("room")
    order = page.get_by_label("Order")
    page.keyboard.press("Tab")
    for _ in range(2):
        order.press("ArrowDown")
    expect(order).to_have_value("highest")
    assert is_same_page()
    with page.expect_navigation():
        order.press("Enter")
    assert set(asked) == {page.url}
    assert re.search("q=room.*order=highest", page.url)
    expect(order).to_be_focused()

    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    with page.expect_request("**/plotly.min.js"):
        page.goto(page.url.replace("reviews?q=room", "subratings?show=Lone+Inn+919"), wait_until="domcontentloaded")
    plot = page.locator(".plot")
    assert "Drawing the chart" in plot.evaluate("plot => getComputedStyle(plot, '::before').content")
    page.unroute("**/plotly.min.js")
    wait_for_charts(page)
    expect(plot).to_contain_text("Lone Inn 919")

    own_page, panel = page.url, page.get_by_role("dialog")
    page.locator("a[data-sentences]").first.click()
    panel.get_by_role("link", name="Praise", exact=True).click()
    page.go_back()
    expect(panel).to_be_hidden()
    page.locator("a[data-sentences]").first.click()
    press(panel, "Close")
    page.wait_for_function("() => !history.state")
    assert page.url == own_page


def test_a_refused_address_keeps_the_menu_and_what_was_typed(page, go, up, chain):
    go(f"/fits/{chain.fit}/scorecard?from=2025-06-01&to=2025-01-01&state=FL&rank_by=per_review")
    expect_refusal(page, 422)
    start = page.get_by_label("From", exact=True)
    assert "Swap the dates" in message_beside(start)
    expect(start).to_have_value("2025-06-01")
    expect(page.locator("nav [aria-current]")).to_have_text("Scorecard")
    expect(page.locator("table")).to_have_count(0)
    check_page(page)
    start.fill("2020-01-01")
    press(page, "Apply filters")
    expect(page.get_by_role("heading", name="Ranked by stars lost per review")).to_be_visible()
    assert "state=FL" in page.url

    for wrong, way_out in (
        ("reviews?to=soon", "Remove the filter to soon"),
        ("reviews?extra:colour=red", "Remove the filter colour red"),
        ("reviews?about=pets", "Clear"),
        ("reviews?order=oldest", "Open this page afresh"),
        ("scorecard/row?segment=Nowhere", "Open this page afresh"),
    ):
        go(f"/fits/{chain.fit}/{wrong}")
        expect_refusal(page, 422)
        page.get_by_role("link", name=way_out, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(re.compile("Reviews|Scorecard"))


def test_secrets_schedules_and_webhooks(page, go, up, chain):
    go("/keys")
    for name in ("first of two", "second of two"):
        page.get_by_label("Who or what it is for").fill(name)
        page.get_by_role("button", name="Create key").dblclick(delay=150)
        expect(page.get_by_role("rowheader", name=name)).to_be_visible()
    assert sum("of two" in key["name"] for key in up.api.get("/keys").json()) == 2
    shown = page.locator(".secret")
    assert [one.get_attribute("data-name") for one in shown.all()] == ["second of two", "first of two"]
    assert len(set(shown.all_inner_texts())) == 2

    dataset = servers.upload(up, demo_csv(200))
    schedule = {"cron": "0 3 1 1 *", "timezone": "Asia/Tokyo", "fit": {"sweeps": 100_000, "chains": 1}}
    route = "/schedules/" + up.api.post(f"/datasets/{dataset}/schedules", json=schedule).json()["id"]
    go(f"/datasets/{dataset}/schedules")
    expect(page.get_by_text("Next run:")).to_contain_text("03:00 JST")
    is_same_page, new = mark_the_page(page), page.locator("form[data-api$='/schedules']")
    new.get_by_label("Time zone").fill("Mars/Olympus")
    press(page, "Run now")
    expect(page.get_by_role("cell", name="Running")).to_be_visible()
    [run] = up.api.get(f"{route}/runs").json()
    up.api.post(f"/jobs/{up.api.get('/fits/' + run['fit_id']).json()['job']}/cancel").raise_for_status()
    expect(page.get_by_role("cell", name="Cancelled", exact=True)).to_be_visible()
    press(page, "Add schedule")
    assert "Mars/Olympus" in message_beside(new.get_by_label("Time zone"))
    expect_refusal(page, 422)
    assert is_same_page()

    page.get_by_label("Address").fill(f"{up.url}/healthz")
    for box in page.locator("[name='events[]']").all():
        box.uncheck()
    press(page, "Add webhook")
    expect(page.locator("fieldset .problem")).to_have_text("Give at least 1.")
    expect_refusal(page, 422)
    page.get_by_label("A fit fails").check()
    press(page, "Add webhook")
    expect(page.get_by_role("cell", name="fit.failed")).to_be_visible()
    [webhook] = up.api.get("/webhooks").json()
    up.api.delete(f"/webhooks/{webhook['id']}").raise_for_status()
    assert webhook["events"] == ["fit.failed"]

    page.get_by_label("Address").fill(f"{up.url}/a-secret-path")
    page.context.clear_cookies()
    press(page, "Add webhook")
    expect(page.get_by_label("Your key")).to_be_visible()
    expect_refusal(page, 401)
    draft = page.evaluate("JSON.stringify(sessionStorage)")
    assert ("Mars/Olympus" in draft, "a-secret-path" in draft) == (True, False)


def test_a_rater_on_a_phone_sees_the_next_sentence_and_any_error(page, up, chain):
    sample = up.api.post(f"/datasets/{chain.dataset}/samples", json={"size": 10}).json()["id"]
    page.set_viewport_size(NARROW | {"height": 600})
    page.goto(up.url + up.api.post(f"/samples/{sample}/raters", json={"name": "A"}).json()["path"])
    save = page.get_by_role("button", name="Save and go on")
    save.click()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_label("Unclassifiable").check()
    save.click()
    expect(page.locator("#place")).to_have_text("2 of 10")
    expect(page.locator("#text")).to_be_in_viewport(ratio=1)
    expect(page.locator("#saving")).to_have_text("Saved")


def test_a_trace_downloads_as_one_number_a_cell(up, chain):
    traces = up.api.get(f"/fits/{chain.fit}/method").json()["traces"]
    table = pl.read_csv(io.BytesIO(up.api.get(f"/fits/{chain.fit}/method/traces.csv").content))
    assert table.columns == ["quantity", "chain", "step", "values"]
    assert table["values"].to_list() == [value for trace in traces for value in trace["values"]]
