import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from support import servers
from support.raters import rate
from support.servers import JsonCalls
from whystars.cli.app import app
from whystars.service.fits import reports
from whystars.service.kit import database

QUICK = {"aspects": "hotels", "topics": 14, "chains": 1, "sweeps": 20}
DEMO = whystars.demo_reviews(500).select("id", "text", "rating", item=pl.lit("Inn"))
RANKED = {
    "overview": "priorities",
    "drivers": "drivers",
    "topics": "topics",
    "scorecard": "columns",
    "segment-scorecard?segment=Inn": "fixes",
}


class Checker(JsonCalls):
    def __init__(self, server):
        self.server, self.api, self.browser = server, server.api, server.client("editor", prefix="")
        self.dataset = servers.upload(server, DEMO.with_columns(text="Très 😀. " + pl.col("text")).write_csv().encode())
        self.refit()

    def refit(self):
        self.fit = servers.fit(self.server, self.dataset, **QUICK)

    def start(self, topic="service", **more):
        return self.post(f"/fits/{self.fit}/spot-checks", {"topic": topic} | more)

    def answer(self, check, answers):
        open_ones = [one for one in check["questions"] if not one["answer"]]
        body = [{"entry": one["entry"], "answer": answer} for one, answer in zip(open_ones, answers, strict=False)]
        return self.post(f"/spot-checks/{check['id']}/answers", body)

    def page(self, path=""):
        return self.browser.get(f"/fits/{self.fit}/{path}".rstrip("/")).raise_for_status().text

    def precisions(self):
        tables = {report: self.get(f"/fits/{self.fit}/{report}")[table] for report, table in RANKED.items()}
        return {report: [row["precision"] for row in rows if "precision" in row] for report, rows in tables.items()}

    def opened(self):
        with database.transaction() as session:
            return reports.open_fit(session, self.fit)


def test_a_check_scores_its_own_fit_through_merges_and_deletions_and_teaches_the_next(service_on_both):
    user = Checker(service_on_both)
    check = user.start()
    assert (check["sentences"], check["claim"], check["precision"]) == (20, "complaint", None)
    shown = user.get(f"/fits/{user.fit}/sentences?topic=service&polarity=complaint&order=random&limit=200")
    assert {(one["review"], one["text"]) for one in check["questions"]} <= {
        (one["review"], one["text"]) for one in shown["sentences"]
    }
    assert user.answer(check, ["right"] * 9)["precision"] is None
    assert "right (" not in user.page()
    check = user.start()
    assert (check["sentences"], check["answered"]) == (20, 9)
    check = user.answer(check, ["right"] * 6 + ["wrong"] * 4 + ["other side"])
    assert check["precision"] == pytest.approx({"value": 0.75, "low": 0.531, "high": 0.888}, abs=0.001)
    pages = [user.page(path) for path in ("", "drivers", "topics", "report", "scorecard", "scorecard/row?segment=Inn")]
    pages.append(user.api.get(f"/fits/{user.fit}/report.html").text)
    for body in (None, {"scorecard": {"by": "item", "segment": "Inn"}}):
        link = user.post(f"/fits/{user.fit}/shares", body)["url"]
        pages.append(user.browser.get("/shared/" + link.partition("/shared/")[2]).text)
    assert all("75% right (53% to 89%)" in page and "not checked" in page for page in pages)
    assert "Sentences of “service”: 75% right" in pages[-1]
    assert user.precisions() == {report: [check["precision"]] for report in RANKED}
    table = pl.read_csv(user.api.get(f"/fits/{user.fit}/drivers/drivers.csv").content)
    assert table.columns[-3:] == ["precision", "precision_low", "precision_high"]
    assert table.drop_nulls("precision").select("topic", "kind", "precision").rows() == [("service", "complaint", 0.75)]

    user.api.patch(f"/fits/{user.fit}/topics/food", json={"merge_into": "service"}).raise_for_status()
    assert "75% right" not in user.page("drivers")
    assert not any(user.precisions().values())
    assert user.api.post(f"/spot-checks/{check['id']}/answers", json=[]).status_code == 409
    of_both = user.start("food")
    assert (of_both["subject"], of_both["answered"]) == ("service", 0)
    user.api.delete(f"/fits/{user.fit}/topics/food").raise_for_status()
    assert [one["applies"] for one in user.get(f"/fits/{user.fit}/spot-checks")] == [False, True]

    gone = check["questions"][0]["review"]
    user.api.delete(f"/datasets/{user.dataset}/reviews/{gone}").raise_for_status()
    left = user.get(f"/spot-checks/{check['id']}")
    assert left["questions"] == [one for one in check["questions"] if one["review"] != gone]
    assert left["precision"]["value"] == pytest.approx(1 - 5 / left["sentences"])
    more = user.start()
    assert len({(one["review"], one["start"]) for one in more["questions"]}) == more["sentences"] > left["sentences"]

    first = user.fit
    user.refit()
    user.api.delete(f"/fits/{first}").raise_for_status()
    assert "The fit learnt service" in user.opened().record.notes[-1]
    assert "right (" not in user.page()
    assert not {one["review"] for one in user.start()["questions"]} & {one["review"] for one in left["questions"]}
    assert user.api.get(f"/spot-checks/{check['id']}").status_code == 409


def test_skipped_sentences_and_bad_requests_give_no_precision(service):
    user = Checker(service)
    check = user.start(claim="mention")
    path = f"/spot-checks/{check['id']}/answers"
    assert user.post(path, [{"entry": n, "answer": "right"} for n in range(2, 21)])["precision"] is None
    for answer in ({"entry": 21, "answer": "right"}, {"entry": 1, "answer": "other side"}):
        assert user.api.post(path, json=[answer]).status_code == 422
    for body in ({}, {"topic": "nothing"}, {"theme": "h1"}):
        assert user.api.post(f"/fits/{user.fit}/spot-checks", json=body).status_code == 422
    assert service.client("viewer").post(path, json=[]).status_code == 403


def test_only_a_random_sample_that_did_not_teach_the_fit_corrects_it(service):
    user = Checker(service)

    def corrected():
        answer = user.api.get(f"/fits/{user.fit}/corrected-drivers").json()
        return answer.get("detail") or (answer["entries"], answer["split"])

    assert "No sample asks" in corrected()
    sample = user.post(f"/datasets/{user.dataset}/samples", {"size": 200, "seed": 1, "polarity": True})["id"]
    rater = "/raters/" + user.post(f"/samples/{sample}/raters", {"name": "a"})["id"]
    answers = [
        {"entry": one["entry"], "aspects": aspects, "polarities": dict.fromkeys(aspects, "negative")}
        for one in user.get(f"{rater}/labels")
        for aspects in [rate(one["text"])]
    ]
    assert user.api.post(f"{rater}/labels", json=[{"entry": 1, "aspects": ["room"]}]).status_code == 422
    user.post(f"{rater}/labels", answers[:60] + answers[61:])
    assert corrected() == (60, "all")
    user.post(f"{rater}/labels", answers[60:61])
    assert corrected() == (200, "all")
    assert "Corrected for mistakes in reading" in user.page("drivers")

    sheet = user.api.get(f"{rater}/sheet.csv").content.replace(b"=negative", b"=mixed")
    user.api.post(f"{rater}/sheet", files={"file": ("sheet.csv", sheet)}).raise_for_status()
    labels = pl.read_csv(user.api.get(f"/samples/{sample}/labels.csv").content, infer_schema=False)
    assert labels["polarities"].str.contains("service=mixed").any()
    from_file = whystars.corrected_drivers(user.opened(), labels)
    assert user.get(f"/fits/{user.fit}/corrected-drivers") == from_file.model_dump()

    user.refit()
    assert corrected() == (labels.filter(split="test").height, "test")
    newer = DEMO.head(100).with_columns(id="new-" + pl.col("id"), text=pl.col("text") + " Again.")
    servers.upload(service, newer.write_csv().encode(), dataset=user.dataset)
    assert "added since" in corrected()


def test_the_command_asks_by_key_and_its_answers_teach_a_fit_without_scoring_it(fit, reviews, quick_fit, tmp_path):
    fit.save(tmp_path)
    file = tmp_path / "answers.csv"
    command = ["spot-check", str(tmp_path), "--topic", "room", "--answers", str(file), "--seed", "1"]
    assert "50% of 20 are right" in CliRunner().invoke(app, command, input="y\n" * 10 + "x" + "n" * 10).output
    assert "Not checked" in CliRunner().invoke(app, command, input="yq").output
    answers = pl.read_csv(file)
    assert answers.height == 21
    assert answers["review_id"][-1] not in answers["review_id"][:20]

    taught = quick_fit(reviews, gold=answers[10:20])
    before, after = (one.scorer.annotate(answers["text"][10:20]).mention[:, 1].mean() for one in (fit, taught))
    assert after < 0.5 < before
    with pytest.raises(whystars.InputError, match="no entry"):
        whystars.evaluate(taught, file)
