"""Synthetic files in the shapes that review sites and survey tools export, and the real ones where they are at hand."""

import csv
import io
import json
import random

import pytest
from typer.testing import CliRunner

from whystars.cli.app import app
from whystars.engine.reading import read_reviews

ROWS = 40
rng = random.Random(0)
STARS = [row % 5 + 1 for row in range(ROWS)]
WORDS = ["the", "room", "was", "warm", "staff", "kind", "slow", "lift", "soup", "cold", "view", "very", "and"]


def prose(length):
    return [" ".join(rng.choices(WORDS, k=length)).capitalize() + "." for _ in range(ROWS)]


def near(top=5):
    return [min(top, max(1, stars * top // 5 + rng.choice([-1, 0, 1]))) for stars in STARS]


def spelled(*labels):
    return [labels[stars - 1] for stars in STARS]


TEXT, OTHER, REPLY, TITLE = prose(12), prose(10), prose(30), prose(3)
IDS, PEOPLE = [f"r{row}x" for row in range(ROWS)], [f"Person {row}" for row in range(ROWS)]
PLACES = [("Elm House", "Oak Inn")[row // 20] for row in range(ROWS)]
AVERAGES = [(4.2, 3.9)[row // 20] for row in range(ROWS)]
DAYS = [f"2026-03-{row % 28 + 1:02}" for row in range(ROWS)]
COUNTS = [rng.choice([0, 0, 0, 1, 2, 5]) for _ in range(ROWS)]
NIGHTS = [rng.randint(1, 5) for _ in range(ROWS)]
TENS = [2 * stars for stars in STARS]
SATISFIED = spelled("Very dissatisfied", "Dissatisfied", "Neither happy nor unhappy", "Satisfied", "Very satisfied")

# Each column is (its role, its cells). A column with no role must be kept as an extra one.
EXPORTS = {
    "yelp": {
        "review_id": ("id", IDS), "user_id": ("author", PEOPLE), "business_id": ("item", PLACES),
        "stars": ("rating", STARS), "useful": ("", COUNTS), "cool": ("", COUNTS), "text": ("text", TEXT),
        "date": ("date", [day + " 22:09:11" for day in DAYS]),
    },
    "google maps scraper": {
        "title": ("item", PLACES), "totalScore": ("", AVERAGES), "name": ("author", PEOPLE), "text": ("text", TEXT),
        "textTranslated": ("", OTHER), "publishAt": ("", ["a month ago"] * ROWS), "publishedAtDate": ("date", DAYS),
        "stars": ("rating", STARS), "responseFromOwnerText": ("", REPLY), "responseFromOwnerDate": ("", DAYS),
    },
    "place rating beside the review's": {
        "name": ("item", PLACES), "rating": ("", AVERAGES), "author_title": ("author", PEOPLE),
        "review_text": ("text", TEXT), "owner_answer": ("", REPLY), "review_rating": ("rating", STARS),
        "review_timestamp": ("date", [1772323200 + row * 86400 for row in range(ROWS)]),
    },
    "google business profile": {
        "reviewer.displayName": ("author", PEOPLE), "comment": ("text", TEXT), "updateTime": ("", DAYS),
        "starRating": ("rating", spelled("ONE", "TWO", "THREE", "FOUR", "FIVE")), "createTime": ("date", DAYS),
        "reviewReply.comment": ("", REPLY), "name": ("id item", [f"accounts/1/locations/2/reviews/{id}" for id in IDS]),
    },
    "play console": {
        "Package Name": ("item", PLACES), "App Version Code": ("", NIGHTS),
        "Reviewer Language": ("", spelled("de", "id", "ar", "ca", "mt")),
        "Review Submit Date and Time": ("date", DAYS), "Star Rating": ("rating", STARS),
        "Review Title": ("text", TITLE),
        "Review Text": ("text", TEXT), "Developer Reply Text": ("", REPLY),
    },
    "app store feed": {
        "author.name.label": ("author", PEOPLE), "updated.label": ("date", DAYS), "im:rating.label": ("rating", STARS),
        "id.label": ("id", IDS), "title.label": ("text", TITLE), "content.label": ("text", TEXT),
        "content.attributes.type": ("", ["text"] * ROWS), "im:voteSum.label": ("", COUNTS),
    },
    "app store connect": {
        "id": ("id", IDS), "attributes.rating": ("rating", STARS), "attributes.title": ("text", TITLE),
        "attributes.body": ("text", TEXT), "attributes.reviewerNickname": ("author", PEOPLE),
        "attributes.createdDate": ("date", DAYS), "developerResponse.body": ("", REPLY),
    },
    "amazon": {
        "customer_id": ("author", PEOPLE), "review_id": ("id", IDS), "product_id": ("", PLACES),
        "product_title": ("item", PLACES), "star_rating": ("rating", [f"{stars}.0 out of 5 stars" for stars in STARS]),
        "helpful_votes": ("", COUNTS), "review_headline": ("text", TITLE), "review_body": ("text", TEXT),
        "review_date": ("date", ["Reviewed in the United States on March 3, 2026"] * ROWS),
    },
    "airbnb": {
        "listing_id": ("item", [2818] * ROWS), "id": ("id", IDS), "date": ("date", DAYS),
        "reviewer_id": ("author", IDS), "reviewer_name": ("", PEOPLE), "comments": ("text", TEXT),
    },
    "glassdoor": {
        "firm": ("item", PLACES), "date_review": ("date", DAYS), "job_title": ("", TITLE),
        "location": ("state", ["Austin, TX"] * ROWS), "overall_rating": ("rating", STARS),
        "work_life_balance": ("subrating", near()), "comp_benefits": ("subrating", near()),
        "senior_mgmt": ("subrating", near()), "headline": ("text", TITLE), "pros": ("text", TEXT),
        "cons": ("text", OTHER),
    },
    "booking extranet": {
        "Review date": ("date", DAYS), "Guest name": ("author", PEOPLE), "Review title": ("text", TITLE),
        "Positive review": ("text", TEXT), "Negative review": ("text", OTHER), "Review score": ("rating", TENS),
        "Staff": ("subrating", near(10)), "Value for money": ("subrating", near(10)), "Nights": ("", NIGHTS),
        "Property reply": ("", REPLY),
    },
    "hotel list with the hotel's id": {
        "id": ("", PLACES), "dateAdded": ("", DAYS), "name": ("item", PLACES), "province": ("state", ["CA"] * ROWS),
        "reviews.date": ("date", DAYS), "reviews.rating": ("rating", STARS), "reviews.title": ("text", TITLE),
        "reviews.text": ("text", TEXT), "reviews.userProvince": ("", ["TX"] * ROWS),
        "reviews.username": ("author", PEOPLE),
    },
    "net promoter survey": {
        "Timestamp": ("date", DAYS), "Age": ("", NIGHTS),
        "How likely are you to recommend us to a friend or colleague?": ("rating", TENS),
        "What is the main reason for your score?": ("text", TEXT),
    },
    "guest survey": {
        "Respondent ID": ("author", IDS), "Overall, how satisfied were you with your stay?": ("rating", SATISFIED),
        "How would you rate the breakfast?": ("subrating", near()), "What did you like most?": ("text", TEXT),
        "What could we improve?": ("text", OTHER),
    },
    "a bare response is a reply": {"review": ("text", TEXT), "response": ("", REPLY), "rating": ("rating", STARS)},
    "or else a survey's answer": {"response": ("text", TEXT), "nps": ("rating", TENS)},
    "a product's description": {
        "product_name": ("item", PLACES), "description": ("", [REPLY[row // 20] for row in range(ROWS)]),
        "feedback": ("text", TEXT), "score": ("rating", STARS), "sentiment_score": ("", [s / 5 for s in STARS]),
    },
    "german": {
        "Datum": ("date", ["03.04.2026"] * ROWS), "Bewertung": ("rating", STARS), "Titel": ("text", TITLE),
        "Bewertungstext": ("text", TEXT), "Antwort des Inhabers": ("", REPLY),
    },
    "french": {
        "Date de publication": ("date", ["3 févr. 2026"] * ROWS), "Note": ("rating", [f"{s}/5" for s in STARS]),
        "Avis": ("text", TEXT), "Réponse": ("", REPLY), "Auteur": ("author", PEOPLE),
    },
    "japanese": {
        "日付": ("date", ["2026年3月4日"] * ROWS), "評価": ("rating", ["★" * s + "☆" * (5 - s) for s in STARS]),
        "本文": ("text", ["部屋はとてもきれいでした。"] * ROWS), "返信": ("", REPLY),
    },
    "an unknown language": {"arvosana": ("rating", STARS), "palaute": ("text", TEXT), "pvm": ("date", DAYS)},
    "lengths and counts named after the text": {
        "review": ("text", TEXT), "review_length": ("", NIGHTS), "rating_count": ("", NIGHTS),
        "Positive Feedback Count": ("", COUNTS), "rating": ("rating", STARS), "rooms_booked": ("", NIGHTS),
    },
}  # fmt: skip


@pytest.mark.parametrize("spell", [str, lambda name: f" {name.upper().replace('_', ' ')} "], ids=["as is", "shouted"])
@pytest.mark.parametrize("export", EXPORTS)
def test_each_column_gets_its_role(export, spell):
    columns = {spell(name).strip(): column for name, column in EXPORTS[export].items()}
    text = io.StringIO()
    csv.writer(text).writerows(
        [map(spell, EXPORTS[export]), *zip(*(cells for _, cells in columns.values()), strict=True)]
    )
    text.seek(0)
    report = read_reviews(text).report
    for role, found in report.columns:
        expected = [name for name, (its_role, _) in columns.items() if role in its_role.split()]
        if role != "extra":
            assert found == (expected if isinstance(found, list) else next(iter(expected), None)), role
    assert {name for name, (role, _) in columns.items() if not role} <= set(report.columns.extra)
    assert report.imported == ROWS
    assert report.unrated == (0 if report.columns.rating else ROWS)


def test_the_real_exports(real_data):
    with (real_data / "exports" / "expected.csv").open() as file:
        cases = list(csv.DictReader(file))
    assert cases
    for case in cases:
        answer = ["--rating", case["rating_column"]] if "survey" in case["file"] else []
        result = CliRunner().invoke(app, ["check", str(real_data / "exports" / case["file"]), "--json", *answer])
        report = json.loads(result.stdout)
        assert report["rows"] == int(case["data_rows"]) == report["imported"] + sum(report["skipped"].values()), case
        non_answers = report["removed"].get("non-answer", {"rows": 0})["rows"] if answer else 0
        assert report["imported"] - report["unrated"] - report["textless"] + non_answers == int(case["usable_rows"]), (
            case
        )
        assert report["columns"]["text"] == case["text_columns"].split("|")
        assert report["columns"]["rating"] == case["rating_column"]
        assert report["columns"]["date"] == (case["date_column"] or None)
        assert "{}-{}".format(*report["scale"]) == ("1-5" if answer else case["rating_scale"])
