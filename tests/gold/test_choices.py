"""What an analyst or a rater chose is neither lost nor overruled."""

import polars as pl
import pytest

from support import servers
from support.raters import SEEDS, rate
from support.scenes import demo_csv
from support.servers import JsonCalls

QUICK = {"aspects": SEEDS, "topics": 6, "chains": 1, "sweeps": 10}
REFIT = "Fit again with the labels"


class Study(JsonCalls):
    def __init__(self, service):
        self.service, self.api, self.pages = service, service.api, service.client("admin", prefix="")
        self.dataset = servers.upload(service, demo_csv(300))

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def fit(self, **settings):
        return servers.fit(self.service, self.dataset, **QUICK | settings)

    def sample(self, aspects):
        return self.post(f"/datasets/{self.dataset}/samples", size=40, seed=1, aspects=aspects)

    def rater(self, sample, name="a"):
        return "/raters/" + self.post(f"/samples/{sample['id']}/raters", name=name)["id"]

    def label(self, rater, names):
        """`names` has the sample's name for each of the topic ids that the rule is to give."""
        answers = [
            {"entry": one["entry"], "aspects": [names[id] for id in rate(one["text"]) if id in names]}
            for one in self.get(f"{rater}/labels")
        ]
        self.api.post(f"{rater}/labels", json=answers).raise_for_status()


@pytest.fixture
def study(service):
    return Study(service)


def test_typed_aspects_keep_their_seeds_and_teach_the_refit(study):
    fit = study.fit()
    study.api.patch(f"/fits/{fit}/topics/food", json={"name": "Eating out"}).raise_for_status()
    names = {"service": "Service", "room": "Room", "food": "eating out"}
    sample = study.sample(list(names.values()))
    assert sample["aspects"] == {name: SEEDS[id] for id, name in names.items()}
    study.label(study.rater(sample), names)
    refit = study.post(f"/fits/{fit}/refit")
    study.service.wait(refit["job"])
    assert "The fit learnt service, room, food" in study.get(f"/fits/{refit['id']}/summary")["notes"][-1]


def test_a_sample_without_seeds_is_scored_against_the_fits_own(study):
    sample = study.sample(["Service", "Room"])
    study.label(study.rater(sample), {"service": "Service", "room": "Room"})
    matches = study.get(f"/fits/{study.fit()}/evaluation", sample=sample["id"])["matches"]
    assert {match["aspect"]: match["keywords"] for match in matches} == {"Service": ["staff"], "Room": ["bed"]}


def test_a_refit_with_the_labels_is_offered_only_when_one_can_be_used(study):
    fit = study.fit()

    def offered():
        return REFIT in study.pages.get(f"/fits/{fit}/gold").raise_for_status().text

    study.label(study.rater(study.sample(["plot"])), {"room": "plot"})
    rater = study.rater(sample := study.sample(["Room"]))
    assert not offered()
    study.label(rater, {"room": "Room"})
    assert offered()
    splits = pl.read_csv(study.api.get(f"/samples/{sample['id']}/labels.csv").content)
    study.api.delete(rater).raise_for_status()
    tests = [{"entry": entry, "aspects": ["Room"]} for entry in splits.filter(split="test")["entry"]]
    study.api.post(f"{study.rater(sample)}/labels", json=tests).raise_for_status()
    assert not offered()


def test_a_fit_with_the_best_priors_leaves_the_current_fit(study):
    current, sample = study.fit(), study.sample(["Service", "Room"])
    study.label(study.rater(sample), {"service": "Service", "room": "Room"})
    grid = study.post(
        f"/samples/{sample['id']}/grids", model="aspects", sweeps=5, share_priors=[0.3], word_priors=[0.1], topics=3
    )
    assert study.api.post(f"/grids/{grid['id']}/fits").status_code == 409
    study.service.wait(grid["job"])
    assert f"POST /api/v1/grids/{grid['id']}/fits" in study.pages.get(f"/fits/{current}/grids/{grid['id']}").text
    best = study.post(f"/grids/{grid['id']}/fits")
    study.service.wait(best["job"])
    made = study.get(f"/fits/{best['id']}")
    assert (made["settings"]["share_prior"], made["settings"]["use_rating"]) == (0.3, True)
    assert "grid" in made["passed_over"]
    assert study.get(f"/datasets/{study.dataset}")["current_fit"] == current


def test_a_sheet_cannot_replace_another_raters_labels(study):
    sample = study.sample(["room", "food"])
    ann, bob, new = (study.rater(sample, name) for name in ("Ann", "Bob", "New"))
    study.label(ann, {"room": "room"})
    study.label(bob, {"food": "food"})
    before = study.get(f"{bob}/labels")
    anns, bobs = (pl.read_csv(study.api.get(f"{one}/sheet.csv").content) for one in (ann, bob))

    def send(rater, sheet):
        return study.api.post(f"{rater}/sheet", files={"file": ("s.csv", sheet.write_csv().encode())}).status_code

    assert [send(bob, anns), send(new, anns), send(bob, pl.concat([bobs.head(1), anns.tail(1)]))] == [422] * 3
    assert send(bob, anns.drop("rater")) == 409
    assert study.get(f"{bob}/labels") == before
    assert [send(new, anns.drop("rater")), send(bob, bobs.with_columns(aspects=pl.lit("room")))] == [200, 200]
    assert [one["aspects"] for one in study.get(f"{bob}/labels")] == [["room"]] * 40
