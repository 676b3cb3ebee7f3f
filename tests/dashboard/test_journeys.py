"""What an analyst does, in Chromium against `whystars up` and its workers."""

import re
from urllib.parse import parse_qsl, urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

from support import servers
from support.browser import check_page, expect_refusal, open_tab, wait_for_charts
from support.marked_up import COLUMN, ITEM, MARKUP, as_csv, marked_up_reviews
from support.subjects import subject_reviews


@pytest.fixture(scope="module")
def key(up):
    return up.api.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture(scope="module")
def fit_id(up):
    return servers.fit(up, servers.upload(up, as_csv(marked_up_reviews(2000))))


@pytest.fixture
def visit(page, up, key):
    page.request.post(f"{up.url}/sign-in", form={"key": key}, max_redirects=0)
    return lambda path: page.goto(up.url + path)


def heading(page):
    return page.get_by_role("heading", level=1)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def submit(page, place, name):
    with page.expect_navigation():
        press(place, name)


def upload(page, content, name="reviews.csv"):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    press(page, "Upload")


def click_point(page, selector):
    """Plotly lays a clear layer over its points, so click where the point is."""
    wait_for_charts(page)
    page.locator(selector).first.click(force=True)
    expect(page.get_by_role("dialog").locator("mark").first).to_be_visible()
    return page.get_by_role("dialog")


def test_from_the_first_visit_to_words_drivers_and_map(page, up):
    page.goto(up.link)
    check_page(page)
    upload(page, as_csv(marked_up_reviews(2000)), "Spring survey.csv")
    expect(heading(page)).to_have_text("Imported")
    expect(page.get_by_role("banner")).to_contain_text("Spring survey")
    page.get_by_text("Settings", exact=True).click()
    check_page(page)
    page.get_by_label("Chains").fill("2")
    page.get_by_label("Sweeps per chain").fill("40")
    press(page, "Fit 2,000 reviews")
    expect(heading(page)).to_have_text("Overview", timeout=300_000)
    expect(page.get_by_role("heading", name="Fix cleanliness first")).to_be_visible()

    open_tab(page, "Topics")
    expect(page.locator("#topic-service")).to_contain_text("front desk")
    open_tab(page, "Drivers")
    panel = click_point(page, ".bars .point path")
    expect(panel.get_by_role("heading")).to_have_text("cleanliness")
    assert panel.locator("mark").count() == panel.locator("mark.complaint").count()
    press(panel, "Close")
    open_tab(page, "Map")
    wait_for_charts(page)
    assert page.locator(".choroplethlocation").count() == 51
    open_tab(page, "Uploads and fits")
    check_page(page)


@pytest.mark.parametrize("tab", ["", "/drivers", "/topics", "/trends", "/compare", "/reviews", "/method", "/share"])
def test_each_page_is_accessible_and_fits_both_widths(page, visit, fit_id, tab):
    visit(f"/fits/{fit_id}{tab}")
    check_page(page)
    assert page.locator("[data-planted]").count() == 0


def test_the_sentences_open_and_close_by_keyboard(page, visit, fit_id):
    visit(f"/fits/{fit_id}")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    link = page.get_by_role("link", name="What they say").first
    for _ in range(10):
        page.keyboard.press("Tab")
        if link.and_(page.locator(":focus")).count():
            break
    expect(link).to_be_focused(timeout=1000)
    page.keyboard.press("Enter")
    panel = page.get_by_role("dialog")
    expect(panel.locator("mark.complaint").first).to_be_visible()
    check_page(page)
    panel.get_by_role("link", name="Praise", exact=True).press("Enter")
    expect(panel.locator("mark.praise").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(link).to_be_focused()


@pytest.mark.parametrize(
    ("tab", "keys", "point", "asked"),
    [
        ("drivers", ["ArrowDown", "ArrowDown"], "cleanliness. Praise", "topic=cleanliness&polarity=praise"),
        ("map?state=FL&state=TX", ["Home"], "Florida. ", "state=FL&topic=cleanliness&polarity=complaint"),
    ],
)
def test_a_charts_points_open_by_keyboard(page, visit, fit_id, tab, keys, point, asked):
    visit(f"/fits/{fit_id}/{tab}")
    wait_for_charts(page)
    page.get_by_role("link", name="XLSX of").first.press("Tab")
    chart = page.get_by_role("application")
    expect(chart).to_be_focused()
    for name in keys:
        page.keyboard.press(name)
    expect(page.locator("figcaption")).to_contain_text(point)
    with page.expect_request(lambda request: request.url.endswith(f"/sentences?{asked}")):
        page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("heading")).to_be_visible()
    page.keyboard.press("Escape")
    expect(chart).to_be_focused()


def test_a_schedule_keeps_and_clears_its_fit_settings(page, visit, up, fit_id):
    route = f"/datasets/{up.api.get(f'/fits/{fit_id}').json()['dataset_id']}/schedules"
    visit(route)
    page.get_by_label("When").select_option(label="The 1st of each month at 03:00")
    page.get_by_text("Fit settings").click()
    page.get_by_label("Topics", exact=True).fill("12")
    page.get_by_label("Your own aspects").fill("staff: staff, front desk\nsleep: bed")
    page.get_by_label("Ratings", exact=True).select_option("false")
    submit(page, page, "Add schedule")
    aspects = {"staff": ["staff", "front desk"], "sleep": ["bed"]}
    [made] = up.api.get(route).json()
    assert (made["cron"], made["fit"]) == ("0 3 1 * *", {"topics": 12, "aspects": aspects, "use_rating": False})

    page.get_by_text("Change this schedule").click()
    form = page.locator("form[data-api^=PATCH]", has_text="Fit settings")
    form.get_by_label("Or a cron expression").fill("30 6 1 1 *")
    form.get_by_label("Topics", exact=True).fill("")
    submit(page, form, "Save")
    [changed] = up.api.get(route).json()
    assert (changed["cron"], changed["fit"]) == ("30 6 1 1 *", {"aspects": aspects, "use_rating": False})


def test_filters_follow_from_page_to_page_and_into_downloads(page, visit, fit_id):
    visit(f"/fits/{fit_id}/reviews")
    page.get_by_text("Filter reviews").click()
    page.get_by_label("Item", exact=True).select_option(ITEM)
    page.get_by_label(COLUMN).select_option("business")
    submit(page, page, "Apply filters")
    assert dict(parse_qsl(urlsplit(page.url).query)) == {"item": ITEM, f"extra:{COLUMN}": "business"}
    page.get_by_role("searchbox").fill("data-planted")
    submit(page, page, "Search")
    expect(page.locator("article").first).to_contain_text("data-planted")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV of").click()
    wanted = (pl.col("item") == ITEM) & (pl.col(COLUMN) == "business") & pl.col("text").str.contains("data-planted")
    assert set(pl.read_csv(download.value.path())["id"]) == set(marked_up_reviews(2000).filter(wanted)["id"])

    open_tab(page, "Trends")
    page.get_by_role("link", name=re.compile("Remove the filter .*business")).click()
    page.wait_for_url(lambda url: dict(parse_qsl(urlsplit(url).query)) == {"item": ITEM})
    expect(click_point(page, ".bars .point path").locator("li").first).to_contain_text(ITEM)
    assert page.locator("[data-planted]").count() == 0


def test_what_if_sorting_and_saving_a_chart(page, visit, fit_id):
    visit(f"/fits/{fit_id}/drivers")
    change = page.locator("#what-if .stat strong").first
    halved = float(change.inner_text().split()[0])
    with page.expect_navigation():
        page.get_by_label("Were to").select_option(label="stop altogether")
    assert float(change.inner_text().split()[0]) == pytest.approx(2 * halved, abs=0.002)

    press(page, "Reach")
    reach = [float(cell.strip("%")) for cell in page.locator("tbody td:nth-child(4)").all_inner_texts()]
    assert reach == sorted(reach, reverse=True)
    wait_for_charts(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save image").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_topic_edits_show_at_once_and_outlast_a_refit(page, visit, up):
    first = servers.fit(up, servers.upload(up, as_csv(marked_up_reviews(600))))
    visit(f"/fits/{first}/topics")

    def edit(topic):
        page.locator(f"#topic-{topic} summary").click()
        return page.locator(f"#topic-{topic}")

    edit("room").get_by_label("Name").fill(MARKUP)
    submit(page, page, "Rename")
    edit("bed").get_by_label("Merge into").select_option("room")
    submit(page, page, "Merge")
    submit(page, edit("parking"), "Hide this topic")
    free = page.locator("section.topic", has_text="Free topic").first.get_attribute("id").removeprefix("topic-")
    edit(free).get_by_label("Seed words").fill("shuttle, airport")
    submit(page, page, "Turn into an aspect")
    expect(page.get_by_text("New seed words for")).to_be_visible()
    press(page, "Re-fit from here")
    expect(heading(page)).to_have_text("Overview", timeout=300_000)
    assert first not in page.url

    open_tab(page, "Topics")
    expect(page.locator("#topic-room h2")).to_have_text(MARKUP)
    expect(page.locator("svg text", has_text=MARKUP)).to_have_count(1)
    expect(page.locator(f"#topic-{free} header")).to_contain_text("Aspect")
    expect(page.locator("#topic-parking, #topic-bed, [data-planted]")).to_have_count(0)
    open_tab(page, "Uploads and fits")
    open_tab(page, "Fits side by side")
    expect(page.locator("tbody tr")).to_have_count(2)

    visit(f"/fits/{first}/reviews?review=demo-0-1")
    page.once("dialog", lambda dialog: dialog.accept())
    submit(page, page, "Delete review")
    expect(page.get_by_role("heading", name="599 reviews")).to_be_visible()


def test_separate_keeps_the_name_and_seeds_and_an_edit_with_no_topic_can_be_dropped(page, visit, up):
    dataset = servers.upload(up, subject_reviews(300).write_csv().encode())
    aspects = {"service": ["staff"], "room": ["room"], "food": ["breakfast"]}
    first = servers.fit(up, dataset, aspects=aspects | {"car": ["parking"]}, topics=6)
    edits = {
        "service": {"name": "Staff", "seeds": ["desk"], "merge_into": "room"},
        "car": {"name": "<b>Cars</b>", "seeds": ["garage", "valet"], "hidden": True},
        "food": {"merge_into": "car"},
    }
    for topic, edit in edits.items():
        up.api.patch(f"/fits/{first}/topics/{topic}", json=edit).raise_for_status()
    visit(f"/fits/{servers.fit(up, dataset, aspects=aspects, topics=4)}/topics")

    submit(page, page, "Separate")
    expect(page.locator("#topic-service h2")).to_have_text("Staff")
    expect(page.locator("#topic-service textarea")).to_have_value("desk")

    row = page.get_by_role("row", name="Renamed; hidden; seed words: garage, valet")
    expect(row).to_contain_text("<b>Cars</b>")
    submit(page, row, "Drop")
    expect(row).to_have_count(0)
    assert list(up.api.get(f"/fits/{first}/topic-edits").json()) == ["service", "food"]


def test_a_manager_reads_one_propertys_report_until_its_link_is_revoked(page, visit, fit_id):
    visit(f"/fits/{fit_id}/share?state=FL")
    press(page, "Create a link")
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
    link, own_page, cookies = page.locator("output").inner_text(), page.url, page.context.cookies()
    page.context.clear_cookies()
    page.goto(link)
    wait_for_charts(page)
    expect(page.locator(".lead")).to_contain_text(f"{marked_up_reviews(2000).filter(state='FL').height} reviews")
    assert page.locator("a").all_inner_texts() == ["Download"]

    page.context.add_cookies(cookies)
    page.goto(own_page)
    submit(page, page, "Revoke")
    page.goto(link)
    expect(page.get_by_text("Ask its sender for a new one")).to_be_visible()
    expect_refusal(page, 404)


def test_a_file_with_two_readings_is_previewed_asked_about_and_undone(page, visit):
    rows = [f"The {MARKUP} room was fine on day {day} of our stay,{1 + day % 5},0{day}/04/2026" for day in range(1, 10)]
    visit("/")
    upload(page, "\n".join(["review,rating,date", *rows, ",,01/04/2026"]).encode(), "<b>april.csv")
    expect(page.get_by_role("cell", name="day 3 of our stay")).to_be_visible()
    check_page(page)
    page.get_by_label("Day first").check()
    press(page, "Import")
    expect(heading(page)).to_have_text("Imported")
    expect(page.get_by_role("row", name="No text")).to_contain_text("1")
    expect(page.get_by_role("banner")).to_contain_text("9 reviews")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Undo this upload")
    expect(page.get_by_role("banner")).to_contain_text("0 reviews")

    open_tab(page, "Uploads and fits")
    page.get_by_text("Name the columns yourself").click()
    page.get_by_label("Date", exact=True).fill("none")
    upload(page, "\n".join(["review,rating,date", *rows]).encode())
    expect(heading(page)).to_have_text("Imported")
    open_tab(page, "Uploads and fits")
    page.get_by_text("Rename or delete").click()
    page.once("dialog", lambda dialog: dialog.accept())
    submit(page, page, "Delete the dataset")
    expect(page.get_by_role("heading", name="april")).to_have_count(0)


def test_a_refused_file_leaves_no_dataset_and_the_next_has_its_columns_named(page, visit, up):
    visit("/")
    upload(page, b"%PDF-1.7\n", "brochure.pdf")
    expect(page.get_by_text("No dataset was kept")).to_be_visible()
    page.get_by_role("link", name="Upload a file").click()
    expect(heading(page)).to_have_text(re.compile("Datasets|Welcome"))
    assert "brochure" not in [dataset["name"] for dataset in up.api.get("/datasets").json()]

    page.get_by_text("Name the columns yourself").click()
    page.get_by_label("Text", exact=True).fill("First, the room\nThen the food")
    page.get_by_label("Encoding").fill("cp852")
    content = '"First, the room",Then the food,rating,date\nQuiet.,As in Łódź.,4,3 months ago\n'
    upload(page, content.encode("cp852"), "survey.csv")
    expect(heading(page)).to_have_text("Check this file")
    check_page(page)
    page.get_by_label("Day of the export").fill("2026-06-18")
    press(page, "Import")
    expect(page.get_by_role("cell", name="Quiet. As in Łódź.")).to_be_visible()
    expect(page.get_by_role("cell", name="Mar 2026", exact=True)).to_be_visible()
    assert "survey" in [dataset["name"] for dataset in up.api.get("/datasets").json()]


def test_a_refused_form_keeps_its_input_and_a_long_fit_can_be_cancelled(page, visit, up):
    visit(f"/datasets/{servers.upload(up, as_csv(marked_up_reviews(1000)))}")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Sweeps per chain").fill("30000")
    page.get_by_label("Topics", exact=True).fill("500")
    press(page, "Fit 1,000 reviews")
    expect(page.get_by_role("alert")).to_contain_text("128")
    expect_refusal(page, 422)
    page.get_by_label("Topics", exact=True).fill("6")
    page.get_by_label("Your own aspects").fill("staff: staff, front desk\nsleep: bed, pillow")
    press(page, "Fit 1,000 reviews")
    expect(page.locator("[data-left]")).to_contain_text(re.compile(r"about \d+ \w+ left"))
    check_page(page)
    press(page, "Cancel")
    expect(heading(page)).to_have_text("Cancelled")


def test_a_new_key_signs_in_and_out(page, visit, up):
    visit("/keys")
    page.get_by_label("Who or what it is for").fill(MARKUP)
    press(page, "Create key")
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    check_page(page)
    new_key = page.locator("output").inner_text()
    submit(page, page, "Sign out")

    page.goto(up.url)
    page.get_by_label("Your key").fill("wrong")
    submit(page, page, "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    expect_refusal(page, 401)
    check_page(page)
    page.get_by_label("Your key").fill(new_key)
    submit(page, page, "Sign in")
    expect(page.get_by_role("link", name="Datasets", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="Keys")).to_have_count(0)
