"""Asking a question, searching for words and handling a grave review in Chromium, against `whystars up`."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from support import servers
from support.assistant import as_assistant
from support.browser import check_page, open_tab
from support.marked_up import MARKUP
from support.meanings import written_reviews
from support.programs import Embedded, until
from whystars.engine.core.settings import DEFAULT_ENCODER

pytestmark = pytest.mark.browser

THEFT = f"My wallet was stolen from the room. {MARKUP}"


def test_a_new_user_asks_about_pets_and_handles_a_theft(page, tmp_path):
    dates, states = pl.date(2024, pl.int_range(240) % 12 + 1, 9), pl.Series(["CA", "TX", "OH"] * 80)
    reviews = written_reviews("en", 240).with_columns(date=dates, state=states)
    dogs = reviews["text"].str.contains("our dog")
    with Embedded(tmp_path, encoder=DEFAULT_ENCODER) as server:
        dataset = servers.upload(server, reviews.write_csv().encode())
        fit = servers.fit(server, dataset, aspects={"food": ["breakfast"], "staff": ["staff"]}, topics=4)
        page.request.post(f"{server.url}/sign-in", form={"key": server.key("editor")}, max_redirects=0)
        page.goto(f"{server.url}/fits/{fit}")

        open_tab(page, "Ask")
        page.get_by_label("What about?").fill("pets")
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text(re.compile(f"in {dogs.sum()} reviews.*stars less"))
        check_page(page)
        told = as_assistant(server, server.key("viewer"), lambda client: client.call_tool("ask", {"q": "pets"}))
        answer = told.structured_content["report"]
        expect(page.locator("#answer")).to_have_text(answer["text"])
        assert {"dog" in one["text"] for one in answer["sentences"] if one["review"]} == {True}
        for link in page.locator("main a[download]").all():
            assert page.request.get(server.url + link.get_attribute("href")).ok
        page.get_by_role("link", name="More complaints").click()
        expect(page.locator("dialog mark").first).to_contain_text("nasty about our dog")
        page.locator("dialog").get_by_role("link", name="Read the reviews").click()
        expect(page.locator(".match").first).to_contain_text("our dog")
        for name in ("", "themes", "scorecard", "map", "trends", "fixes", "compare", "drivers", "watch", "report"):
            path = f"/fits/{fit}/{name}".rstrip("/")
            assert page.request.get(f"{server.url}{path}?about=pets&strictness=2").ok, path
        page.goto(f"{server.url}/fits/{fit}/reviews?q=WÍFI")
        expect(page.locator(".match").first).to_have_text("wifi")

        link = server.api.post(f"/fits/{fit}/shares", params={"about": f"our dog, pets, {MARKUP}", "strictness": 1})
        page.goto(link.raise_for_status().json()["url"])
        expect(page.locator("body")).to_contain_text(MARKUP)
        expect(page.locator("[data-planted]")).to_have_count(0)

        theft = {"text": THEFT, "rating": 1, "date": "2024-12-20", "item": MARKUP}
        server.api.post(f"/datasets/{dataset}/reviews", json=[theft]).raise_for_status()
        until(lambda: server.api.get(f"/datasets/{dataset}/grave-reviews").json())
        page.goto(f"{server.url}/fits/{fit}")
        expect(page.locator("#watch")).to_contain_text("My wallet was stolen")
        expect(page.locator("#watch")).to_contain_text(MARKUP)
        page.get_by_role("link", name="Open the watch list").click()
        check_page(page)
        page.get_by_role("button", name="Handled").click()
        expect(page.locator("main")).to_contain_text("Nothing is open")

        page.goto(f"{server.url}/fits/{fit}/ask?about=pets")
        page.get_by_role("button", name="Save as an aspect").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Topics")
        newest = server.api.get(f"/datasets/{dataset}/fits").json()[0]["id"]
        found = server.api.get(f"/fits/{newest}/sentences", params={"topic": "pets"}).json()["sentences"]
        assert {"dog" in one["text"] for one in found} == {True}
