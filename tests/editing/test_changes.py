"""Undoing edits, names, and addresses of merged topics."""

import re

import pytest

import whystars

pytestmark = pytest.mark.system


def aspects(analyst):
    return {
        topic: (one["about"], one["seeds"]) for topic, one in analyst.topics().items() if one["seeds"] or one["about"]
    }


def test_undo_after_refits_restores_the_aspects_as_they_were(analyst):
    given = {
        "service": ["staff"],
        "food": {"about": "Breakfast and coffee."},
        "parking": {"about": "Where the car goes.", "seeds": ["parking"]},
    }
    analyst.fit(aspects=given)
    before, wifi = aspects(analyst), analyst.about("wifi")
    changes = {"service": ["manager"], "food": ["eggs"], "parking": [], wifi: ["wifi"]}
    for topic, seeds in changes.items():
        analyst.edit(topic, seeds=seeds)
    analyst.refit()
    assert {topic: one["seeds"] for topic, one in analyst.topics().items() if topic in changes} == changes
    analyst.edit("service", seeds=["desk"])
    for topic in changes:
        analyst.undo(topic)
    assert analyst.get("topic-edits") == {}
    assert "take effect when you re-fit. Names" in analyst.page("topics")
    analyst.edit("food", seeds=["toast"])
    analyst.undo("food")

    analyst.refit()
    assert aspects(analyst) == before
    assert analyst.about("wifi") == wifi
    assert "take effect when you re-fit. Names" not in analyst.page("topics")
    analyst.fit(aspects={"service": ["manager"]}, sweeps=20)
    analyst.refit()
    assert aspects(analyst) == {"service": ("", ["manager"])}, "Seeds that were typed after the undo stand."


def test_two_topics_cannot_take_one_name(analyst):
    analyst.fit(sweeps=20)
    analyst.edit("service", name="Front desk")
    refused = analyst.try_edit("room", name="front  DESK")
    assert (refused.status_code, "Merge" in refused.json()["detail"]) == (422, True)
    analyst.edit("service", name="Front Desk")
    analyst.edit("room", name="service")
    analyst.undo("service")
    assert [analyst.topics()[topic]["name"] for topic in ("room", "service")] == ["service", "service (service)"]
    analyst.edit("service", merge_into="room", name="Staff")
    assert analyst.edit("room", name="Staff")["name"] == analyst.topics()["room"]["name"] == "Staff"


def test_the_library_tells_two_topics_of_one_name_apart():
    fit = whystars.fit(whystars.demo_reviews(200), aspects={"a": ["staff"], "b": ["bed"]}, chains=1, sweeps=5)
    edited = whystars.apply_edits(fit, {"a": {"name": "Same"}, "b": {"name": "same"}})
    assert [topic.name for topic in edited.record.topics[:2]] == ["Same", "same (b)"]


def test_an_address_that_names_a_merged_topic_leads_to_its_target(analyst):
    analyst.fit()
    gone = analyst.about("bed")
    analyst.edit(gone, merge_into="service")
    analyst.edit("service", merge_into="room")
    for report in ("sentences", "reviews", "trends", "states", "what-if"):
        query = {"change": -0.5} if report == "what-if" else {}
        assert analyst.get(report, topic=gone, **query) == analyst.get(report, topic="room", **query), report

    def content(page, **query):
        return re.sub(r'(href|value|name="topic" value)="[^"]*"', "", analyst.page(page, **query))

    for page in ("sentences", "reviews", "trends", "map"):
        assert content(page, topic=gone) == content(page, topic="room"), page
    assert content("drivers", driver=f"praise:{gone}") == content("drivers", driver="praise:room")
    analyst.edit("room", hidden=True)
    assert "<h1" in analyst.page("map", topic=gone)


def test_seeds_for_another_model_do_not_block_edits_or_refits_of_one_that_takes_none(analyst):
    analyst.fit()
    meals = analyst.about("breakfast")
    analyst.edit(meals, seeds=["breakfast"])
    analyst.fit(model="sentence-lda", aspects=None)
    assert analyst.edit(meals, name="Meals")["seeds"] == ["breakfast"]
    assert analyst.try_edit(meals, seeds=["eggs"]).status_code == 422
    assert analyst.topics(analyst.refit())[meals]["name"] == "Meals"
