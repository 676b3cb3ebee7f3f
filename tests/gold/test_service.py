import io

import polars as pl
import pytest
from sqlalchemy import select

import whystars
from support import servers
from support.raters import SEEDS, rate
from support.servers import JsonCalls
from whystars.engine.gold.gold_sets import split_of
from whystars.service.fits import reports
from whystars.service.kit import database
from whystars.service.tables.gold import Entry
from whystars.service.tables.jobs import Job

QUICK = {"aspects": SEEDS, "topics": 8, "chains": 1, "sweeps": 20}
DEMO = whystars.demo_reviews(400).select("id", "text", "rating")


class Study(JsonCalls):
    """A dataset with one sample and two raters, `a` and `b`."""

    def __init__(self, server, reviews=DEMO, **sample):
        self.server, self.api, self.public = server, server.api, server.client(None, prefix="")
        self.dataset = servers.upload(server, reviews.write_csv().encode())
        body = {"size": 60, "seed": 1, "aspects": SEEDS} | sample
        self.sample = self.post(f"/datasets/{self.dataset}/samples", body)["id"]
        self.a, self.b = (self.post(f"/samples/{self.sample}/raters", {"name": name}) for name in "ab")

    def entries(self, rater):
        return self.get(f"/raters/{rater['id']}/labels")

    def label(self, rater, rule=rate):
        answers = [{"entry": one["entry"], "aspects": rule(one["text"])} for one in self.entries(rater)]
        self.post(f"/raters/{rater['id']}/labels", answers)

    def labels(self):
        return pl.read_csv(self.api.get(f"/samples/{self.sample}/labels.csv").content, infer_schema=False)

    def load(self, fit_id):
        with database.transaction() as session:
            return reports.open_fit(session, fit_id)


def no_food(text):
    return [aspect for aspect in rate(text) if aspect != "food"]


def test_from_a_sample_to_a_taught_fit_and_a_grid(service_on_both):
    accented = DEMO.with_columns(text="Très 😀 bien. " + pl.col("text"))
    study = Study(service_on_both, accented, unit="sentence", size=150)
    assert all(one["text"][0].isupper() and one["text"][-1] != " " for one in study.entries(study.a))
    before = servers.fit(study.server, study.dataset, **QUICK)
    study.label(study.a)
    study.label(study.b, no_food)

    labels = study.labels()
    agreement = study.get(f"/samples/{study.sample}/agreement")
    assert agreement == whystars.agreement(labels).model_dump()
    assert {row["aspect"] for row in agreement["aspects"] if row["kappa"] == 1} == {"service", "room", "value"}

    after = servers.fit(study.server, study.dataset, **QUICK)
    fit = study.load(after)
    tested = labels.filter(split="test")["review_id"].unique()
    assert fit.reviews.filter(pl.col("id").is_in(tested.implode()))["held_out"].to_list() == [True] * len(tested)
    assert f"({labels.filter(split='train').height // 2})" in fit.record.notes[-1]
    old, new = (study.get(f"/fits/{one}/evaluation", sample=study.sample, split="test") for one in (before, after))
    assert new["macro_f1"] > old["macro_f1"]
    assert new["macro_f1"] == pytest.approx(whystars.evaluate(fit, labels).macro_f1)
    file = {"file": ("labels.csv", labels.write_csv().encode())}
    assert study.api.post(f"/fits/{after}/evaluation", files=file).json() == new

    body = {"sweeps": 10, "share_priors": [0.1, 1], "word_priors": [0.1], "seed_weights": [0.1]}
    started = study.post(f"/samples/{study.sample}/grids", body)
    study.label(study.a, lambda text: [])
    study.server.wait(started["job"])
    with database.transaction() as session:
        assert session.scalars(select(Job.kind).where(Job.parent_id == started["job"])).all() == ["grid cell"] * 2
    expected = whystars.search_grid(accented, labels, aspects=SEEDS, **body)
    ranked = study.get(f"/grids/{started['id']}")["cells"]
    assert [cell["train"] for cell in ranked] == pytest.approx([cell.train for cell in expected.cells])
    assert study.api.get(f"/grids/{started['id']}/cells.csv").text.count("\n") == 3


def test_raters_are_blind_until_they_finish(service):
    study = Study(service)
    study.label(study.a)
    assert study.public.get(study.b["path"], params={"compare": True}).status_code == 409
    assert '"aspects":[' not in study.public.get(study.b["path"]).text
    assert study.public.get(f"/api/v1/samples/{study.sample}").status_code == 401

    study.label(study.b, no_food)
    blind = study.get(f"/samples/{study.sample}/agreement")["kappa"]
    disputed = study.post(f"/raters/{study.b['id']}/disagreements")
    assert [one["entry"] for one in disputed] == [e["entry"] for e in study.entries(study.a) if "food" in e["aspects"]]
    study.label(study.b)
    assert study.get(f"/samples/{study.sample}/agreement")["kappa"] == 1
    assert study.get(f"/samples/{study.sample}/agreement", blind=True)["kappa"] == blind < 1

    renewed = study.post(f"/raters/{study.a['id']}/link")
    assert [study.public.get(link["path"]).status_code for link in (study.a, renewed)] == [404, 200]


def test_a_sheet_goes_out_and_comes_back(service):
    study = Study(service, DEMO.with_columns(text="=1+1 " + pl.col("text")), size=5)
    sheet = pl.read_csv(study.public.get(study.a["path"] + "/sheet.csv").content, infer_schema=False)
    assert sheet["text"].str.starts_with("'=1+1").all()

    def send(frame, **options):
        content = io.BytesIO(frame.write_csv(**options).encode())
        return study.public.post(study.a["path"] + "/sheet", files={"file": ("sheet.csv", content)})

    filled = sheet.with_columns(aspects=pl.Series(["Food; room", "unclassifiable", None, "value", " "]))
    for spoilt, message in (
        (filled.with_columns(pl.col("aspects").replace("value", "valeu")), "Entry 4 has the label 'valeu'"),
        (filled.with_columns(sample=pl.lit("other")), "another sample"),
        (filled.with_columns(entry=1), "repeated entry number"),
        (filled.drop("aspects"), "needs its columns"),
    ):
        refused = send(spoilt)
        assert (refused.status_code, message in refused.json()["detail"]) == (422, True)
    assert [one["aspects"] for one in study.entries(study.a)] == [None] * 5
    assert send(filled.reverse(), separator=";").json() == {"saved": 3}
    assert [one["aspects"] for one in study.entries(study.a)] == [["room", "food"], [], None, ["value"], None]


def test_a_correction_reaches_the_next_fit_unless_its_review_is_for_testing(service):
    study = Study(service)
    study.label(study.a)
    fit_id = servers.fit(service, study.dataset, **QUICK)
    drawn = study.labels()
    path = f"/fits/{fit_id}/corrections"
    refused = study.api.post(path, json={"review": drawn.filter(split="test")["review_id"][0], "at": 0})
    assert (refused.status_code, "test split" in refused.json()["detail"]) == (409, True)

    others = DEMO.join(drawn, left_on="id", right_on="review_id", how="anti", maintain_order="left")
    review, text, _ = others.filter(pl.col("text").str.contains("staff")).row(0)
    wanted = {"review": review, "at": text.index("staff")}
    assert study.api.post(path, json=wanted | {"aspects": ["plot"]}).status_code == 422
    assert study.api.post(path, json=wanted | {"at": len(text)}).status_code == 422
    assert study.api.post(path, json=wanted | {"aspects": ["room"]}).headers["Cache-Control"] == "no-store"
    saved = study.post(path, wanted | {"aspects": ["value"]})
    assert study.get(f"/datasets/{study.dataset}/corrections") == [saved]

    scored = study.post(f"/fits/{servers.fit(service, study.dataset, **QUICK)}/score", [{"text": saved["text"]}])
    assert [aspect for aspect in SEEDS if scored[0]["aspects"][aspect]["mention"] > 0.5] == ["value"]
    assert study.api.delete(f"/corrections/{saved['id']}").status_code == 204
    assert study.get(f"/datasets/{study.dataset}/corrections") == []


def test_a_deleted_review_leaves_the_sample_and_an_edited_one_keeps_its_wording(service):
    study = Study(service)
    study.label(study.a)
    labels = study.labels()
    deleted, edited = [review for review in labels["review_id"] if split_of(review) == "train"][:2]
    study.api.delete(f"/datasets/{study.dataset}/reviews/{deleted}").raise_for_status()
    study.post(f"/datasets/{study.dataset}/reviews", [{"id": edited, "text": "Other words now.", "rating": 3}])
    assert study.labels().equals(labels.filter(pl.col("review_id") != deleted))
    note = study.load(servers.fit(service, study.dataset, **QUICK)).record.notes[-1]
    assert f"({labels.filter(split='train').height - 2})" in note

    study.api.delete(f"/datasets/{study.dataset}").raise_for_status()
    with database.transaction() as session:
        assert session.scalar(select(Entry)) is None


def test_refusals(service):
    study = Study(service, size=2)
    samples, grids = f"/datasets/{study.dataset}/samples", f"/samples/{study.sample}/grids"
    for path, body, status, message in (
        (samples, {"size": 201, "aspects": ["room"]}, 422, "about 200 reviews"),
        (samples, {"size": 2}, 422, "Name 1 to 30 aspects"),
        (samples, {"size": 2, "aspects": ["Room", "room"]}, 422, "differ by more than case"),
        (f"/samples/{study.sample}/raters", {"name": "a"}, 409, "already has a rater"),
        (f"/raters/{study.a['id']}/labels", [{"entry": 3, "aspects": []}], 422, "no entry 3"),
        (grids, {}, 422, "no entry with an aspect"),
        (grids, {"share_priors": [1] * 100}, 422, "limit is 500"),
    ):
        answer = study.api.post(path, json=body)
        assert (answer.status_code, message in answer.text) == (status, True), answer.text
    assert study.get(f"/samples/{study.sample}/agreement")["kappa"] is None
    assert service.client("viewer").post(samples, json={}).status_code == 403
