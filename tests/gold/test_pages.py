"""Two raters, from sampling to kappa and a ranked grid, in a browser against the real `whystars up`."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

import whystars
from support import servers
from support.browser import check_page, expect_refusal
from support.raters import SEEDS, rate

ENTRIES = 40
HOSTILE = "<video src=x onerror=alert(1)>"
KEYS = {aspect: str(key) for key, aspect in enumerate(SEEDS, 1)}


def fitted(server, reviews):
    dataset = servers.upload(server, reviews.write_csv().encode())
    return servers.fit(server, dataset, aspects=SEEDS, topics=8)


@pytest.fixture(scope="module")
def site(up):
    reviews = whystars.demo_reviews(600).with_columns(item=pl.col("item") + HOSTILE)
    up.fit = fitted(up, reviews.with_columns(text=pl.col("text") + f" {HOSTILE}").drop("title"))
    return up


def answer(page, aspects, polarity="-"):
    for key in "".join(KEYS[aspect] + polarity for aspect in aspects) or "0":
        page.keyboard.press(key)
    page.keyboard.press("Enter")


def label_all(page, link, rule):
    page.goto(link)
    for number in range(1, ENTRIES + 1):
        expect(page.locator("#place")).to_have_text(f"{number} of {ENTRIES}")
        answer(page, rule(page.locator("#text").inner_text()))
    expect(page.get_by_text("All labelled")).to_be_visible()


def test_two_raters_from_sampling_to_kappa_and_a_grid(site, page):
    page.goto(site.login_link())
    page.goto(f"{site.url}/fits/{site.fit}/gold")
    check_page(page)
    page.get_by_label("How many").fill(str(ENTRIES))
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_label("Guidance for raters").fill("Coffee counts as food.")
    with page.expect_navigation():
        page.get_by_role("button", name="Save the guidance").click()
    links = []
    for name in ("First rater", HOSTILE):
        page.get_by_label("Rater's name").fill(name)
        page.get_by_role("button", name="Add and show their link").click()
        shown = page.locator("#add-rater output")
        expect(shown).to_contain_text(re.compile(f"/label/(?!{links[0].split('/')[-1] if links else '/'})"))
        links.append(shown.inner_text())
        expect(page.get_by_role("table", name="Raters")).to_contain_text(name)
    expect(page.locator("#add-rater .secret")).to_have_text(links[::-1])
    sample_page, cookies = page.url, page.context.cookies()

    page.context.clear_cookies()
    page.goto(links[0])
    expect(page.locator("#text")).to_contain_text(HOSTILE)
    expect(page.get_by_text("Coffee counts as food.")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Choose at least one")
    answer(page, ["room"], polarity="")
    expect(page.get_by_role("alert")).to_contain_text("whether room is a complaint")
    check_page(page)
    label_all(page, links[0], rate)
    label_all(page, links[1], lambda text: [aspect for aspect in rate(text) if aspect != "food"])
    page.get_by_role("link", name="Go through your disagreements").click()
    expect(page.locator("#others")).to_contain_text(re.compile("First rater.*food"))
    check_page(page)
    answer(page, ["food"])
    expect(page.get_by_role("status")).to_have_text("Saved")

    page.context.add_cookies(cookies)
    page.goto(sample_page)
    path = f"/samples/{sample_page.split('/')[-1]}/agreement"
    kappa, blind = (site.api.get(path, params={"blind": flag}).json()["kappa"] for flag in (False, True))
    assert 0 < blind < kappa < 1
    expect(page.locator(".stat").first).to_have_text(f"Agreement (Fleiss' κ){kappa:.2f}{blind:.2f} while blind")
    check_page(page)

    page.get_by_role("link", name="Score this fit").click()
    expect(page.get_by_role("row", name="Keyword match")).to_be_visible()
    expect(page.get_by_role("row", name="Complaint All aspects")).to_be_visible()
    check_page(page)
    page.goto(page.url + "?state=ZZ")
    expect(page.get_by_role("heading", name="Nothing to score")).to_be_visible()

    page.goto(sample_page)
    page.get_by_label("Share priors").fill("0.05, 1")
    page.get_by_label("Word priors").fill("0.1, 5")
    page.get_by_label("Seed weights").fill("0.1")
    page.get_by_label("Sweeps").fill("20")
    page.get_by_role("button", name="Run the grid").click()
    page.wait_for_url(re.compile(r"^[^?]*/grids/\w+$"))
    ranked = page.get_by_role("table", name="Ranked models").locator("tbody td:nth-child(5)")
    expect(ranked).to_have_count(4)
    assert ranked.all_inner_texts() == sorted(ranked.all_inner_texts(), reverse=True)
    check_page(page)
    expect(page.locator(".heatmaplayer image")).to_have_count(1)
    page.get_by_role("button", name="Fit with the best priors").click()
    page.wait_for_url(re.compile(r"^[^?]*/fits/\w+$"))
    assert site.api.get(f"/fits/{page.url.split('/')[-1]}").json()["settings"]["seed_weight"] == 0.1


def test_an_answer_that_was_not_saved_comes_back_and_a_sheet_can_finish_the_job(site, page):
    dataset = site.api.get(f"/fits/{site.fit}").json()["dataset_id"]
    sample = site.api.post(f"/datasets/{dataset}/samples", json={"size": 3, "fit": site.fit}).json()["id"]
    rater = site.api.post(f"/samples/{sample}/raters", json={"name": "Rater"}).json()
    page.goto(site.url + rater["path"])
    site.api.post(f"/raters/{rater['id']}/link").raise_for_status()
    answer(page, ["room"])
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(page.locator("#place")).to_have_text("1 of 3")
    expect_refusal(page, 404)

    page.goto(site.url + site.api.post(f"/raters/{rater['id']}/link").json()["path"])
    sheet = pl.read_csv(site.api.get(f"/raters/{rater['id']}/sheet.csv").content).with_columns(aspects=pl.lit("room"))
    page.get_by_text("Label in a spreadsheet instead").click()
    file = {"name": "sheet.csv", "mimeType": "text/csv", "buffer": sheet.write_csv().encode()}
    page.get_by_label("The filled-in sheet").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("All labelled")).to_be_visible()


def test_correcting_a_sentence(site, page):
    page.goto(site.login_link())
    dataset = site.api.get(f"/fits/{site.fit}").json()["dataset_id"]
    for sample in site.api.get(f"/datasets/{dataset}/samples").json():
        site.api.delete(f"/samples/{sample['id']}")
    page.goto(f"{site.url}/fits/{site.fit}/sentences?topic=room")
    page.get_by_role("link", name="Wrong topic?").first.click()
    expect(page.get_by_role("checkbox", name="room")).to_be_checked()
    check_page(page)
    page.get_by_role("checkbox", name="value").check()
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_role("table", name="Corrections")).to_contain_text("value")
    page.goto(f"{site.url}/fits/{site.fit}/gold?state=ZZ")
    expect(page.get_by_text("No sentence of these reviews has been corrected")).to_be_visible()
    page.goto(f"{site.url}/fits/{site.fit}/gold?rating_min=1&rating_max=5")
    expect(page.get_by_role("table", name="Corrections")).to_contain_text("value")
    expect(page.get_by_role("link", name="CSV of Corrections")).to_have_attribute(
        "href", f"/api/v1/fits/{site.fit}/corrections.csv?rating_min=1&rating_max=5"
    )
    page.get_by_role("button", name="Fit again with the labels").click()
    page.wait_for_url(re.compile(rf"^[^?]*/fits/(?!{site.fit})\w+/gold\?rating_min=1&rating_max=5$"))
    page.get_by_role("link", name="Method").click()
    expect(page.get_by_text("The fit learnt")).to_be_visible()


def test_a_spot_check_by_keyboard(site, page):
    page.goto(site.login_link())
    page.goto(f"{site.url}/fits/{site.fit}/drivers")
    table = page.get_by_role("table", name="Drivers", exact=True)
    row = table.get_by_role("row", name=re.compile("^service.*Praise"))
    row.get_by_role("link", name="not checked").click()
    check_page(page)
    page.get_by_role("button", name="Start").press("Enter")
    expect(page.locator("#place")).to_have_text("1 of 20")
    check_page(page)
    for key in ["ArrowRight", "n", "ArrowLeft", *"y" * 15, *"nnnoo"]:
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="75% right")).to_be_visible()
    page.goto(f"{site.url}/fits/{site.fit}/drivers")
    expect(row).to_contain_text("75% right (53% to 89%)")
    page.goto(f"{site.url}/fits/{site.fit}/gold")
    expect(page.get_by_role("table", name="Spot checks")).to_contain_text("20 of 20")
    check_page(page)


def test_the_subratings_page(site, page):
    page.goto(site.login_link())
    page.goto(f"{site.url}/fits/{site.fit}/subratings")
    expect(page.get_by_role("table", name="Scores by item")).to_contain_text(HOSTILE)
    expect(page.get_by_role("row", name="M2")).to_be_visible()
    check_page(page)
    page.get_by_label("Test reviews").select_option("paper")
    page.wait_for_url(re.compile("split=paper"))
    expect(page.get_by_role("row", name="M1")).to_be_visible()

    page.goto(f"{site.url}/fits/{fitted(site, whystars.demo_reviews(200).select('text', 'rating'))}/subratings")
    expect(page.get_by_text("These reviews have no sub-ratings")).to_be_visible()
    check_page(page)
