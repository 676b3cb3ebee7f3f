import csv
import io

import pytest
from playwright.sync_api import expect

import whystars
from support import servers
from support.browser import check_page


@pytest.fixture(scope="module")
def fit(up):
    dataset = servers.upload(up, whystars.demo_reviews(800).write_csv().encode())
    return servers.fit(up, dataset, model="sticky-lda", stickiness="length", topics=5, chains=2, sweeps=300)


def test_the_method_page_gives_coefficients_against_a_chosen_topic(up, fit, page):
    page.goto(up.login_link())
    page.goto(f"{up.url}/fits/{fit}/method")
    page.get_by_label("Against", exact=True).select_option("t2")
    page.wait_for_url("**against=t2*")
    check_page(page)
    api, rows = up.client("viewer"), page.locator("#coefficients tbody tr")
    report = api.get(f"/fits/{fit}/coefficients", params={"against": "t2"}).raise_for_status().json()
    expect(rows).to_have_count(5)
    expect(rows.nth(1)).to_contain_text("contrast")
    expect(rows.first).to_contain_text(f"{abs(report['topics'][0]['coefficient']['value']):.2f}")
    expect(page.get_by_role("group", name="Cut points").locator("tbody tr")).to_have_count(4)

    expect(page.get_by_text("The effects are given the fitted topics.")).to_be_visible()
    expect(page.locator("#convergence thead")).to_contain_text("Stability")

    link = page.get_by_label("CSV of Regression on topic shares").get_attribute("href")
    table = csv.DictReader(io.StringIO(api.get(link.removeprefix("/api/v1")).text))
    assert [float(row["stars"]) for row in table] == pytest.approx([row["stars"]["value"] for row in report["topics"]])
    refused = api.get(f"/fits/{fit}/coefficients", params={"against": "rooms"})
    assert refused.is_client_error
    assert "Choose from: t1" in refused.text
