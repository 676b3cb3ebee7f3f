"""A fit without its deleted reviews."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.stored import as_files, holds, stored_parts
from whystars.engine.core.record import Verdict
from whystars.engine.editing import unused_words
from whystars.engine.editing.edits import TopicEdit, apply_edits
from whystars.engine.editing.erasure import LOST_MANY, LOST_SOME, erase_deleted
from whystars.engine.editing.unused_words import find_unused
from whystars.engine.result import storage

NAMING = "Zorblatt Quux insulted us. Zorblatt Quux shouted. Zorblatt Quux lied."


def fit_with_a_name(**settings):
    """200 demo reviews, then 12 that name a person. A sub-rating gives the fit a second list of words."""
    named = pl.DataFrame([{"id": f"named {n}", "text": f"{NAMING} Room {n}.", "rating": 1} for n in range(12)])
    table = pl.concat([whystars.demo_reviews(200).select(named.columns), named], how="vertical_relaxed")
    reviews = whystars.read_reviews(table.with_columns(care=pl.col("rating")), rating="rating", subrating=["care"])
    return whystars.fit(reviews, chains=1, sweeps=20, **settings)


@pytest.fixture(scope="module")
def fit():
    fit = fit_with_a_name(aspects="none", topics=4)
    return replace(fit, record=fit.record.model_copy(update={"verdict": Verdict(level="trusted", reasons=[])}))


@pytest.mark.parametrize(
    "settings",
    [
        {"aspects": {"people": ["zorb*", "staff"]}, "topics": 4},
        {"model": "factorial-lda", "aspects": {"people": ["zorb*", "staff"]}, "topics": 3},
        {"model": "lda", "topics": 4},
    ],
)
def test_no_part_holds_a_deleted_name_and_the_other_reviews_score_as_before(settings):
    fit = fit_with_a_name(**settings)
    remaining, table = fit.reviews.head(200), fit.reviews
    assert "zorblatt" in fit.record.model_dump_json()
    assert "zorblatt" in fit.scorer.subratings.regression.word_list
    erased = erase_deleted(fit, remaining)
    parts = stored_parts(erased)
    assert [name for name, data in parts.items() if holds(data, "zorblatt") or holds(data, "quux")] == []
    assert [topic.seeds for topic in erased.record.topics] == [topic.seeds for topic in fit.record.topics]
    assert len({topic.name for topic in erased.record.topics}) == len(fit.record.topics)
    assert storage.scorer_from_parts(as_files(parts)).score(remaining) == fit.scorer.score(remaining)
    assert stored_parts(erase_deleted(erased, remaining))["record.json"] == parts["record.json"]
    assert erase_deleted(fit, table).record == fit.record
    assert erase_deleted(fit, table).scorer.vocabulary.terms == fit.scorer.vocabulary.terms


def test_a_name_that_a_user_typed_stays(fit):
    topic = fit.record.topics[0].id
    renamed = apply_edits(fit, {topic: TopicEdit(name="zorblatt, quux")})
    assert erase_deleted(renamed, fit.reviews.clear()).record.topics[0].name == "zorblatt, quux"


def test_the_verdict_falls_as_deletions_add_up(fit):
    count, verdicts = fit.reviews.height, []
    for share in (0.005, 0.03, 0.06):
        fit = erase_deleted(fit, fit.reviews.head(int(np.ceil(count * (1 - share)))))
        verdicts.append((fit.record.verdict.level, fit.record.verdict.reasons))
    assert verdicts == [("trusted", []), ("caution", [LOST_SOME]), ("unreliable", [LOST_MANY])]


def test_a_phrase_is_used_only_where_its_words_stand_together(monkeypatch):
    monkeypatch.setattr(unused_words, "BATCH_TEXTS", 2)
    texts = pl.Series(["We met John. Smith left", "The front desk", None, "Ask John", "Smith knows", "房间很干净"])
    used = {"john", "smith", "front desk", "the front desk", "房间", "房间很"}
    unused = {"john smith", "desk front", "zorblatt", "not", "很干间"}
    assert find_unused(used | unused, texts) == unused
