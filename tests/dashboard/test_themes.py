"""Themes in Chromium and over REST, against `whystars up` with one small fit that reads for meaning."""

import html
import re
from datetime import date
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from support import servers
from support.browser import NARROW, check_page, expect_refusal
from support.marked_up import MARKUP, as_csv
from support.programs import Embedded, until
from support.raters import SEEDS
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.demo.reviews import demo_reviews

pytestmark = pytest.mark.browser

PETS = {"pets": ["dog", "dogs"]}
"""An aspect that a later fit goes without."""


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("themes"), encoder=DEFAULT_ENCODER) as server:
        dataset = servers.upload(server, as_csv(demo_reviews(700)))
        fit = servers.fit(server, dataset, aspects=SEEDS | PETS, topics=10)

        def get(path, fit=fit, **query):
            return server.api.get(f"/fits/{fit}/{path}", params=query).raise_for_status().json()

        def edit(theme, **change):
            return server.api.patch(f"/fits/{fit}/topics/{theme['id']}", json=change)

        rows = sorted((row for row in get("themes")["themes"] if row["topic"]), key=lambda row: -row["reviews"])
        complaints, praise = ([row for row in rows if row["kind"] == kind] for kind in ("complaint", "praise"))
        key = server.key("editor")
        yield SimpleNamespace(
            server=server, dataset=dataset, fit=fit, get=get, edit=edit, complaints=complaints, praise=praise, key=key
        )


@pytest.fixture
def site(fitted):
    """After each test its edits are undone, and its fit is the current one again."""
    yield fitted
    current = {"fit": fitted.fit, "pin": False}
    fitted.server.api.put(f"/datasets/{fitted.dataset}/current-fit", json=current).raise_for_status()
    for edited in fitted.get("topic-edits"):
        fitted.server.api.delete(f"/fits/{fitted.fit}/topics/{edited}").raise_for_status()


@pytest.fixture
def visit(page, site):
    page.request.post(f"{site.server.url}/sign-in", form={"key": site.key}, max_redirects=0)
    return lambda path, fit=site.fit: page.goto(f"{site.server.url}/fits/{fit}{path}")


def heading(page):
    return page.get_by_role("heading", level=1)


def submit(page, name, place=None):
    with page.expect_navigation():
        (place or page).get_by_role("button", name=name, exact=True).click()


def shown(site, **query):
    return {row["id"]: row for row in site.get("themes", **query)["themes"]}


def test_every_page_takes_a_theme_and_keeps_its_name_as_text(page, site, visit):
    theme, praise = site.complaints[0], site.praise[0]
    site.edit(theme, name=MARKUP).raise_for_status()
    site.edit({"id": theme["topic"]}, name=f"topic {MARKUP}").raise_for_status()
    with_theme = [f"/{tab}?theme={theme['id']}" for tab in ("map", "trends", "compare", "changes", "reviews")]
    for path in ("", "/themes", "/themes?view=topics", f"/themes/{theme['id']}", "/report", *with_theme):
        assert visit(path).status == 200, path
        check_page(page)
        expect(page.locator("[data-planted]")).to_have_count(0)
        expect(page.locator("main")).to_contain_text(MARKUP)

    pages = site.server.client("viewer", prefix="")
    paths = ["themes?kind=praise&view=all", f"themes/{praise['id']}", f"themes/{theme['id']}", "compare", "changes"]
    paths += [f"{tab}?topic={praise['id']}" for tab in ("map", "trends", "sentences", "reviews")]
    text = "".join(pages.get(f"/fits/{site.fit}/{path}").raise_for_status().text for path in paths)
    assert 'data-api="PATCH' not in text
    links = sorted(map(html.unescape, re.findall(r'href="(/[^"]*theme[^"]*)"', text)))
    kinds = {(re.sub(r"h\d+$", "", one.partition("?")[0]), *re.findall(r"[?&](\w+)=", one)): one for one in links}
    assert {link: code for link in kinds.values() if (code := pages.get(link).status_code) != 200} == {}


def test_the_scorecard_has_themes_across_and_a_sheet_names_them_from_its_own_reviews(page, site, visit):
    card = site.get("scorecard", by="state")
    assert (card["across"], card["columns"][0]["id"]) == ("themes", site.get("themes")["themes"][0]["id"])
    visit("/scorecard?by=state")
    page.locator("tbody .cell a").first.click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(card["columns"][0]["name"])

    named = 0
    for state in [row["segment"] for row in card["rows"][:3]]:
        own = " ".join(demo_reviews(700).filter(state=state).select("title", "text").fill_null("").to_numpy().flat)
        for fix in site.get("segment-scorecard", by="state", segment=state, own_names=True)["fixes"]:
            named += len(fix["themes"])
            assert all(word in own.lower() for one in fix["themes"] for word in re.findall(r"\w+", one["name"].lower()))
    assert named


def test_the_overview_opens_into_themes_and_a_theme_into_its_sentences(page, site, visit):
    overview = site.get("overview")
    visit("")
    second = page.locator("tbody.opening:has(details)").nth(1)
    expect(second.locator("a.theme").first).to_be_hidden()
    second.locator("summary").click()
    expect(second.locator("a.theme").first).to_be_visible()
    theme = shown(site)[overview["findings"][0]["theme"]]
    page.locator(f".findings a[href*='/themes/{theme['id']}']").first.click()
    expect(heading(page)).to_have_text(theme["name"])

    visit("/themes")
    page.set_viewport_size(NARROW)
    table = page.get_by_role("group", name="Themes, ranked")
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth"), "A phone shows the gain too."
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=theme["name"], exact=True))
    row.get_by_role("link", name=str(theme["reviews"]), exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(f"in {theme['reviews']} reviews")

    visit(f"/trends?topic={theme['topic']}")
    with page.expect_navigation():
        page.get_by_label("Topic or theme").select_option(theme["id"])
    expect(page.get_by_role("heading", name=f"Reviews that say: {theme['name']}")).to_be_visible()


def test_a_theme_is_renamed_moved_merged_and_hidden_and_each_is_undone(page, site, visit):
    target, theme = site.complaints[:2]
    before = shown(site)
    visit(f"/themes/{theme['id']}")
    page.get_by_label("Name", exact=True).fill(target["name"].upper())
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("Another theme is called")
    expect_refusal(page, 422)
    page.get_by_label("Name", exact=True).fill("Ours")
    submit(page, "Rename")
    page.get_by_label("Move to").select_option("pets")
    submit(page, "Move")
    expect(heading(page)).to_have_text("Ours")
    assert list(shown(site, topic="pets", kind="complaint")).count(theme["id"]) == 1

    page.get_by_label("Merge into").select_option(target["id"])
    submit(page, "Merge")
    expect(heading(page)).to_have_text(target["name"])
    merged = shown(site)
    assert theme["id"] not in merged
    assert target["reviews"] < merged[target["id"]]["reviews"] <= target["reviews"] + theme["reviews"]
    visit(f"/themes/{theme['id']}?state=FL")
    assert page.url.endswith(f"/themes/{target['id']}?state=FL")
    submit(page, "Separate")

    visit(f"/themes/{theme['id']}")
    submit(page, "Hide this theme")
    assert theme["id"] not in shown(site)
    visit("/themes")
    check_page(page)
    submit(page, "Show again")
    visit(f"/themes/{theme['id']}")
    submit(page, "Undo my edits")
    assert shown(site) == before


def test_rest_refuses_edits_that_make_no_sense(site):
    theme = site.complaints[0]
    wrong = [{"merge_into": other} for other in (site.praise[0]["id"], theme["id"], "pets", "h9999")]
    wrong += [{"move_to": "nowhere"}, {"move_to": site.complaints[1]["id"]}, {"seeds": ["dog"]}]
    assert [site.edit(theme, **change).status_code for change in wrong] == [422] * len(wrong)
    assert site.get("topic-edits") == {}


def test_a_shared_report_quotes_theme_names_from_its_own_reviews_alone(site):
    def names_in(**filters):
        link = site.server.api.post(f"/fits/{site.fit}/shares", params=filters, json={}).raise_for_status().json()
        report = site.server.client(prefix="").get(link["url"]).raise_for_status().text
        return set(map(html.unescape, re.findall(r'<span class="theme">(.*?)</span>', report)))

    def letters(text):
        return re.sub(r"\W", "", text.casefold())

    said = letters(" ".join(one["text"] for one in site.get("reviews", state="FL", limit=1000)["reviews"]))
    assert [name for name in names_in() if letters(name) not in said], "The whole fit's names would give others away."
    assert (own := names_in(state=["FL"]))
    assert [name for name in own if letters(name) not in said and not re.fullmatch(r"Theme h\d+", name)] == []


def test_edits_hold_over_a_refit_and_those_with_no_home_are_listed(page, site, visit):
    renamed, merged, hidden, moved = site.complaints[:4]
    site.edit(renamed, name="Ours", move_to=(home := next(name for name in SEEDS if name != renamed["topic"])))
    site.edit(merged, merge_into=renamed["id"])
    site.edit(hidden, hidden=True)
    site.edit(moved, move_to="pets")

    later = servers.fit(site.server, site.dataset, aspects=SEEDS, topics=9, seed=1)
    rows = shown(site, fit=later)
    assert (rows[renamed["id"]]["name"], rows[renamed["id"]]["topic"]) == ("Ours", home)
    gone = {one["id"]: one for one in site.get("hidden-topics", later)["themes"]}
    assert {theme: one["merged_into"] for theme, one in gone.items()} == {
        merged["id"]: renamed["id"],
        hidden["id"]: None,
    }
    assert list(site.get("unmatched-edits", later)) == [moved["id"]]
    visit("/themes", later)
    expect(page.get_by_role("row", name="Moved to “pets”")).to_contain_text("The topic that it is moved to")
    submit(page, "Drop")
    assert moved["id"] not in site.get("topic-edits")

    words = servers.fit(site.server, site.dataset, aspects=SEEDS, encoder="none")
    visit("/themes", words)
    check_page(page)
    expect(page.get_by_role("row", name="Merged into “Ours”")).to_contain_text(gone[merged["id"]]["name"])
    assert set(site.get("unmatched-edits", words)) == {renamed["id"], merged["id"], hidden["id"]}


def test_a_digest_tells_of_a_complaint_that_is_new_to_its_place_in_that_places_words(site):
    api, home, today = site.server.api, f"/datasets/{site.dataset}", date.today()
    said = site.get("sentences", theme=site.complaints[0]["id"], order="typical", limit=6)["sentences"]
    texts = [one["text"] for one in said if site.complaints[0]["name"].lower() not in one["text"].lower()]
    reviews = [{"text": text, "rating": 1, "date": str(today)} for text in texts]
    reviews += [{"text": f"A lovely view from room {n}.", "rating": 5, "date": "2020-01-01"} for n in range(20)]
    upload = api.post(f"{home}/reviews", json=[one | {"item": "Quiet Inn"} for one in reviews]).json()["id"]
    until(lambda: not api.get(f"/fits/{site.fit}").json()["awaits_reading"])

    def new_complaint(quotes):
        digest = {"to": ["a@example.com"], "filters": {"item": "Quiet Inn"}, "quotes": quotes, "paused": True}
        sections = api.get(f"/digests/{api.post(f'{home}/digests', json=digest).json()['id']}/preview").json()
        return next(one for one in sections["sections"] if one["title"] == "New complaints")["points"][0]

    quoted, bare = new_complaint(True), new_complaint(False)
    api.post(f"/uploads/{upload}/undo").raise_for_status()
    assert quoted["quotes"]
    for words in [*re.findall("“(.*)”", quoted["title"]), *(quote["text"] for quote in quoted["quotes"])]:
        assert words.strip("….").lower() in " ".join(texts).lower()
    assert (bare["title"].startswith("One complaint about"), bare["quotes"]) == (True, [])
