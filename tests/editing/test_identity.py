"""Within a dataset, an id always means the same topic."""

import pytest

from support.scenes import start_fit
from whystars.service.runs import promotion

pytestmark = pytest.mark.system


def free_words(analyst, fit):
    return {one["id"]: set(one["words"][:10]) for one in analyst.get("summary", fit)["topics"] if not one["seeds"]}


@pytest.mark.parametrize("encoder", ["none", ""], ids=["words", "meaning"])
def test_edits_stay_on_their_topics_when_a_seed_changes_and_a_free_topic_becomes_an_aspect(
    analyst, encoder, monkeypatch
):
    monkeypatch.setenv("WHYSTARS_ENCODER", encoder)
    analyst.fit()
    subjects = {word: analyst.about(word) for word in ("breakfast", "parking", "wifi", "bed")}
    meals, parking, wifi, bed = subjects.values()
    analyst.edit(meals, name="Meals")
    analyst.edit(wifi, hidden=True)
    analyst.edit(bed, merge_into="room")
    analyst.edit(parking, name="Cars", seeds=["parking", "garage"])
    analyst.edit("service", seeds=["staff", "manager"])
    edits = analyst.get("topic-edits")
    for _ in range(2):
        analyst.refit()
        assert {word: analyst.about(word) for word in subjects} == subjects
        assert analyst.get("topic-edits") == edits
        assert {one["id"] for one in analyst.get("hidden-topics")["topics"]} == {wifi, bed}
        seeded = {topic: one["seeds"] for topic, one in analyst.topics().items() if one["seeds"]}
        assert seeded == {"service": ["staff", "manager"], "room": ["room", "rooms"], parking: ["parking", "garage"]}


def test_a_free_topic_that_is_given_seeds_of_another_subject_becomes_that_subject(analyst):
    analyst.fit()
    topic = analyst.about("breakfast")
    analyst.edit(topic, name="Pets", seeds=["pet*", "dog"])
    for _ in range(2):
        analyst.refit()
        [pets] = [one for one in analyst.topics().values() if one["name"] == "Pets" or "dog" in one["seeds"]]
        assert (pets["id"], pets["name"]) == (topic, "Pets")
        assert "dog" in pets["words"][:4]
        assert analyst.about("breakfast") != topic
    fitted_names = {one["id"]: one["name"] for one in analyst.get("summary")["topics"]}
    assert "breakfast" not in fitted_names[topic]
    assert "(" not in fitted_names[analyst.about("breakfast")]


def test_fresh_fits_of_any_model_carry_ids_and_give_none_to_another_topic(analyst):
    first = analyst.fit()
    meals = analyst.about("breakfast")
    analyst.edit(meals, name="Meals")
    fits = [first, analyst.fit(seed=1), analyst.fit(model="sentence-lda", aspects=None, seed=2)]
    for fit in fits:
        assert analyst.about("breakfast", fit) == meals
        assert list(analyst.get("topic-edits", fit)) == [meals]
    before, *later = (free_words(analyst, fit) for fit in fits)
    assert all(before[topic] & words for one in later for topic, words in one.items() if topic in before)


def test_fits_that_run_at_once_or_branch_from_an_older_one_never_share_a_new_id(analyst, monkeypatch):
    old, try_out = analyst.fit(topics=3, sweeps=20), promotion.try_out
    started = [
        start_fit(analyst.server, analyst.dataset, aspects="none", topics=6, sweeps=20, seed=seed)[0] for seed in (1, 2)
    ]

    def run_the_other_before_this_is_saved(fit_id, fit):
        analyst.server.run_jobs()
        return try_out(fit_id, fit)

    monkeypatch.setattr(promotion, "try_out", run_the_other_before_this_is_saved)
    analyst.server.run_jobs()
    one, other = (free_words(analyst, fit).keys() - free_words(analyst, old).keys() for fit in started)
    assert min(len(one), len(other)) > 0
    assert not one & other
    analyst.latest = old
    analyst.edit("room", seeds=[])
    branch = free_words(analyst, analyst.refit(old))
    for fit in started:
        assert all(words & branch[topic] for topic, words in free_words(analyst, fit).items() if topic in branch)


def test_an_edit_with_no_topic_is_told_comes_back_with_its_topic_and_can_be_dropped(analyst):
    first = analyst.fit()
    meals, wifi = analyst.about("breakfast"), analyst.about("wifi")
    analyst.edit(meals, name="<b>Meals</b>")
    analyst.edit("room", name="Rooms", merge_into=wifi)
    assert analyst.get("unmatched-edits") == {}
    assert "found no topic" not in analyst.page("topics")

    without = analyst.fit(aspects={"room": ["room"], "food": ["breakfast"], "net": ["wifi"]}, topics=3)
    unmatched = analyst.get("unmatched-edits")
    assert {topic: one["missing"] for topic, one in unmatched.items()} == {meals: "topic", "room": "merge_into"}
    assert "found no topic" in (page := analyst.page("topics"))
    assert "&lt;b&gt;Meals" in page
    analyst.edit("room", name="Bedrooms")

    analyst.fit(seed=1)
    assert analyst.get("unmatched-edits") == {}
    assert analyst.topics()[analyst.about("breakfast")]["name"] == "<b>Meals</b>"
    assert analyst.get("topic-edits")["room"]["merge_into"] == wifi

    assert analyst.api.delete(f"/fits/{first}/unmatched-edits/{meals}").status_code == 404
    for topic in unmatched:
        analyst.api.delete(f"/fits/{without}/unmatched-edits/{topic}").raise_for_status()
    assert analyst.get("unmatched-edits", without) == {}
    left = {"name": "Bedrooms", "hidden": False, "merge_into": None, "move_to": None, "seeds": None}
    assert analyst.get("topic-edits", first) == {"room": left}
