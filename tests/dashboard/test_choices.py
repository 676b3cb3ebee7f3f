"""Forms send what the analyst chose, now and earlier. In Chromium against `whystars up`."""

import pytest
from playwright.sync_api import expect

from support import servers
from support.browser import check_page
from support.scenes import demo_csv

ASPECTS = {"staff: day": ["staff", "front desk"], "sleep": ["bed", "10:30"]}
SETTINGS = {"aspects": ASPECTS, "topics": 5, "chains": 1, "sweeps": 10, "seed": 2**62 + 1, "word_prior": 0.25}


@pytest.fixture
def dataset(page, up):
    page.request.post(
        f"{up.url}/sign-in", form={"key": up.api.headers["Authorization"].removeprefix("Bearer ")}, max_redirects=0
    )
    return servers.upload(up, demo_csv(200))


def submit(page, place, name):
    with page.expect_navigation():
        place.get_by_role("button", name=name, exact=True).click()


def test_fit_again_keeps_aspects_edited_seeds_and_settings(page, up, dataset):
    first = servers.fit(up, dataset, **SETTINGS)
    up.api.patch(f"/fits/{first}/topics/sleep", json={"seeds": ["bed", "pillow", "10:30"]}).raise_for_status()
    expected = up.api.get(f"/fits/{first}").json()["settings"]
    expected["aspects"]["sleep"] = ["bed", "pillow", "10:30"]

    def asked_for():
        submit(page, page, "Fit 200 reviews")
        newest = up.api.get(f"/datasets/{dataset}/fits").json()[0]
        up.wait(newest["job"])
        page.goto("about:blank")
        return newest["settings"]

    upload = up.api.get(f"/datasets/{dataset}/uploads").json()[0]["id"]
    for path in (f"/uploads/{upload}", f"/datasets/{dataset}"):
        page.goto(up.url + path)
        assert asked_for() == expected

    page.goto(f"{up.url}/datasets/{dataset}")
    page.get_by_text("Settings", exact=True).click()
    check_page(page)
    page.get_by_label("Kind of business").select_option("none")
    assert asked_for() == expected | {"aspects": "none"}


def test_when_replaces_a_custom_schedule(page, up, dataset):
    route = f"/datasets/{dataset}/schedules"
    up.api.post(route, json={"cron": "30 6 1 1 *"}).raise_for_status()
    page.goto(up.url + route)
    form = page.locator("form[data-api^=PATCH]", has_text="Fit settings")
    page.get_by_text("Change this schedule").click()
    submit(page, form, "Save")
    assert up.api.get(route).json()[0]["cron"] == "30 6 1 1 *"

    page.get_by_text("Change this schedule").click()
    form.get_by_label("When").select_option(label="The 1st of each month at 03:00")
    submit(page, form, "Save")
    assert up.api.get(route).json()[0]["cron"] == "0 3 1 * *"

    page.get_by_text("Change this schedule").click()
    form.get_by_label("When").select_option(label="As the expression says")
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_role("alert")).to_contain_text("that field is empty")


def test_make_current_pins_nothing_and_frees_the_fit_that_it_replaces(page, up, dataset):
    older, newer = (servers.fit(up, dataset, **SETTINGS) for _ in range(2))
    up.api.put(f"/fits/{newer}/pin").raise_for_status()
    for path in ("/schedules", ""):
        page.goto(f"{up.url}/datasets/{dataset}{path}")
        expect(page.get_by_text("The current fit is pinned")).to_be_visible()
    submit(page, page, "Make current")
    fits = up.api.get(f"/datasets/{dataset}/fits").json()
    assert [(fit["id"], fit["current"], fit["pinned"]) for fit in fits] == [(newer, False, False), (older, True, False)]


def test_back_shows_no_review_after_signing_out(page, up, dataset):
    upload = up.api.get(f"/datasets/{dataset}/uploads").json()[0]["id"]
    page.goto(f"{up.url}/uploads/{upload}")
    submit(page, page, "Sign out")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in", timeout=5000)
