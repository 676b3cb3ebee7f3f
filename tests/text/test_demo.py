from datetime import date

import numpy as np
import polars as pl
import pytest

from whystars.engine.core.settings import FitSettings
from whystars.engine.demo import demo_reviews, planted_effects
from whystars.engine.demo.grammar import expand, load
from whystars.engine.fitting.aspect_choice import choose_aspects
from whystars.engine.text.aspect_packs import load_pack
from whystars.engine.text.tokens import tokenise


@pytest.fixture(scope="module")
def reviews():
    return demo_reviews(30_000)


def says(reviews, kind, subject):
    sentences = [sentence for template in load("grammar")[kind][subject] for sentence in expand(template)]
    return reviews["text"].str.contains_any(sentences, ascii_case_insensitive=True)


def test_the_seed_fixes_the_reviews():
    assert demo_reviews(50).equals(demo_reviews(50))
    assert not demo_reviews(50)["text"].equals(demo_reviews(50, seed=1)["text"])
    assert demo_reviews(1).height == 1


def test_shape(reviews):
    assert reviews["id"].n_unique() == reviews.height == 30_000
    assert reviews["text"].n_unique() > 0.95 * reviews.height
    assert reviews["state"].n_unique() == 36
    assert set(reviews["synthetic"]) == {"true"}
    assert choose_aspects(tokenise(reviews["text"][:500]), FitSettings()).pack == "hotels"


def test_the_ratings_bear_out_the_planted_effects(reviews):
    effects = planted_effects(unseeded=True)
    assert {aspect for aspect, _ in planted_effects()} == set(load_pack("hotels").aspects)
    said = [says(reviews, kind, subject).to_numpy() for subject, kind in effects]
    design = np.column_stack([*said, reviews["item"].to_dummies().to_numpy()]).astype(float)
    estimates = np.linalg.solve(design.T @ design, design.T @ reviews["rating"].to_numpy())
    # Least squares has standard errors of up to 0.03 here, and only approximates the probit.
    assert estimates[: len(effects)] == pytest.approx(list(effects.values()), abs=0.08)


def test_the_worst_state_and_the_rising_complaint_show_at_the_default_size():
    reviews, effects = demo_reviews(), planted_effects()
    assert min(effects, key=effects.get) == ("cleanliness", "complaint")
    marked = reviews.with_columns(
        dirty=says(reviews, "complaint", "cleanliness"), queue=says(reviews, "complaint", "check-in")
    )
    worst, second = marked.group_by("state").agg(pl.mean("dirty")).sort("dirty", descending=True).rows()[:2]
    assert worst[0] == "FL"
    assert worst[1] > 1.5 * second[1]
    recent = pl.col("date") >= date(2026, 10, 1)
    assert marked.filter(recent)["queue"].mean() > 3 * marked.filter(~recent)["queue"].mean()
