"""The Scorecard and a manager's page, in Chromium against `whystars up`."""

import html
import re
from urllib.parse import urlsplit

import polars as pl
from playwright.sync_api import expect

from support import servers
from support.browser import NARROW, check_page, expect_refusal, open_tab
from support.marked_up import ITEM, as_csv

RIVALS = ["Alder Lodge", "Birch House", "Cedar Court"]
FILL_THE_SHEET = """() => {
  const repeat = (selector, times) => document.querySelectorAll(selector).forEach((list) => {
    const last = list.lastElementChild ?? Object.assign(document.createElement("li"), { innerHTML: "<span></span>" });
    while (list.children.length < times) list.append(last.cloneNode(true));
  });
  repeat(".said", 3); repeat(".fixes .quotes", 2); repeat(".differences", 4);
  repeat("tbody", 11); repeat(".changes", 4);
  const long = "h1, .said span:first-child, .quotes mark, .differences a, tbody th";
  document.querySelectorAll(long).forEach((part) => (part.textContent = "Very long words ".repeat(15)));
  document.querySelectorAll(".changes li").forEach((part) => (part.textContent = "Very long words ".repeat(10)));
}"""
"""As many lines of each kind as a sheet can have, and each as long."""


def sheets(page):
    return max(len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter"))


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def test_from_the_heat_map_to_a_managers_sheet_against_saved_rivals(page, go, up, chain):
    go(f"/fits/{chain.fit}")
    open_tab(page, "Scorecard")
    check_page(page)
    first = page.locator("tbody tr").first
    expect(first.get_by_role("rowheader")).to_contain_text(ITEM)
    first.locator(".worse", has_text="▲").first.get_by_role("link").click()
    expect(page.get_by_role("dialog").locator("li").first).to_contain_text(ITEM)
    page.keyboard.press("Escape")

    finder = page.get_by_label("Open the page of")
    finder.fill("lone")
    finder.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("520 names hold “lone”. Choose one from the list.")
    expect_refusal(page, 422)
    finder.fill('inn & "co')
    finder.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(ITEM)
    expect(card(page, "Three things to fix").get_by_role("heading", name="Food")).to_be_visible()
    for rival in RIVALS:
        expect(page.get_by_label(rival)).to_have_count(0)
        page.get_by_label("Compare with rivals").fill(rival[:5])
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(card(page, "Losses against 3 rivals").locator("li").first).to_contain_text("times as common")
    with page.expect_navigation():
        page.get_by_role("button", name="Save these rivals").click()
    assert "rival=" not in page.url
    expect(card(page, "Among its rivals").get_by_role("rowheader")).to_have_count(4)
    assert up.api.get(f"/datasets/{chain.dataset}/rivals").json() == [
        {"column": "item", "segment": ITEM, "rivals": RIVALS}
    ]
    check_page(page)
    assert page.locator("[data-planted]").count() == 0

    page.get_by_role("button", name="Create a link").click()
    expect(page.locator("output")).to_contain_text("/shared/")
    link = page.locator("output").inner_text()
    page.evaluate(FILL_THE_SHEET)
    assert sheets(page) == 1

    page.get_by_role("link", name="Topic by topic").click()
    expect(page.get_by_role("main")).to_contain_text(re.compile(r"Complaints about \w+ are [\d.]+ times as common"))
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(3)

    page.context.clear_cookies()
    page.set_viewport_size(NARROW)
    page.goto(link)
    expect(card(page, "Losses against 3 rivals")).to_be_visible()
    check_page(page)
    assert (sheets(page), page.locator("a").count()) == (1, 0)


def test_a_shared_sheet_holds_nothing_of_other_places_but_the_names_that_were_chosen(up, chain):
    secret = pl.when(pl.col("item") != ITEM).then(pl.lit(" Zanzibar quokka scandal was awful.")).otherwise(pl.lit(""))
    reviews = chain.reviews.head(400).with_columns(text=pl.col("text") + secret)
    dataset = servers.upload(up, as_csv(reviews.tail(320)))
    servers.upload(up, as_csv(reviews.head(80)), dataset=dataset)
    fit, stranger = servers.fit(up, dataset, sweeps=20), up.client(prefix="")
    assert re.search(
        "quokka|zanzibar|scandal", str([one["name"] for one in up.api.get(f"/fits/{fit}/topics").json()["topics"]])
    )

    own_words = " ".join(reviews.head(80).select("title", "text").fill_null("").to_numpy().flat)

    def share(name_rivals):
        body = {"scorecard": {"segment": ITEM.upper(), "rivals": RIVALS[:2], "name_rivals": name_rivals}}
        made = up.api.post(f"/fits/{fit}/shares", params={"item": [ITEM, *RIVALS]}, json=body).raise_for_status()
        return urlsplit(made.json()["url"]).path

    for name_rivals, named in ((False, []), (True, RIVALS[:2])):
        path = share(name_rivals)
        text = html.unescape(stranger.get(path).raise_for_status().text)
        quotes = re.findall(r'<mark class="complaint">(.*?)</mark>', text)
        assert quotes
        assert all(quote in own_words for quote in quotes)
        assert not re.search("quokka|zanzibar|scandal", text, re.IGNORECASE)
        assert [name for name in (*RIVALS, "Dune Motel") if name in text] == named
        assert stranger.get(f"{path}/report.html").status_code == 404
    assert "naming Alder Lodge and Birch House" in up.api.get(f"/fits/{fit}/shares").json()[0]["description"]

    own_upload = max(up.api.get(f"/datasets/{dataset}/uploads").json(), key=lambda upload: upload["created_at"])
    up.api.post(f"/uploads/{own_upload['id']}/undo").raise_for_status()
    assert "have been removed" in stranger.get(path).json()["detail"]
