"""The fit form's descriptions, examples and choice of reading. In Chromium against `whystars up`."""

from support import servers
from support.browser import check_page
from support.scenes import demo_csv

TYPED = """service: staff, front desk
parking:
about: Finding a space: what it costs.
  example: We circled the block, twice.
  example: <b>Valet</b> lost the keys
example : sample"""
MEANT = {
    "service": ["staff", "front desk"],
    "parking": {
        "about": "Finding a space: what it costs.",
        "seeds": [],
        "examples": ["We circled the block, twice.", "<b>Valet</b> lost the keys"],
    },
    "example": ["sample"],
}


def test_typed_descriptions_and_words_alone_reach_the_fit_and_the_next_one(page, up):
    dataset = servers.upload(up, demo_csv(200))
    page.goto(up.login_link())

    def asked_for():
        with page.expect_navigation():
            page.get_by_role("button", name="Fit 200 reviews").click()
        newest = up.api.get(f"/datasets/{dataset}/fits").json()[0]
        up.wait(newest["job"])
        page.goto("about:blank")
        return newest["settings"]["aspects"], newest["settings"]["encoder"]

    page.goto(f"{up.url}/datasets/{dataset}")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Your own aspects").fill(TYPED)
    page.get_by_label("Read the reviews").select_option(label="From words alone")
    page.get_by_label("Sweeps per chain").fill("10")
    check_page(page)
    assert asked_for() == (MEANT, "none")
    page.goto(f"{up.url}/datasets/{dataset}")
    assert asked_for() == (MEANT, "none")
