"""A synthetic fit whose labels and effects are known exactly, for testing reports without a sampler."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import polars as pl

from whystars import Fit
from whystars.engine.core.annotations import MENTION_SCHEMA, Annotations
from whystars.engine.core.record import Effect, Holdout, Record, Topic, Verdict
from whystars.engine.core.settings import FitSettings
from whystars.engine.reading.table import REVIEW_SCHEMA

COMPLAINT = {"rooms": -1.0, "service": -0.5, "noise": -0.6, "t3": -0.6}
PRAISE = {"rooms": 0.2, "service": 0.5, "noise": 0.1, "t3": 0.1}
NOUNS = {"rooms": "room", "service": "staff", "noise": "street", "t3": "traffic"}
ADJECTIVES = {-1: "awful", 0: "there", 1: "superb"}


def planted_fit(reviews=3000, seed=0, texas=0.25, rise=0.15):
    """Complaints about rooms cost most, are `texas` more common in TX, and `rise` more common from 2024 on."""
    rng, ids = np.random.default_rng(seed), list(COMPLAINT)
    item = rng.integers(30, size=reviews)
    state = np.array(["CA", "NY", "TX"])[item % 3]
    day = np.datetime64(date(2023, 1, 1)) + rng.integers(731, size=reviews)
    chance = np.tile([0.15, 0.12, 0.06, 0.06], (reviews, 1))
    chance[:, 0] += texas * (state == "TX") + rise * (day >= np.datetime64("2024-01-01"))
    luck = rng.random(chance.shape)
    complaint, praise = luck < chance, luck > 1 - np.array([0.2, 0.4, 0.05, 0.05])
    mention = complaint | praise | (abs(luck - 0.58) < 0.02)
    polarity = praise.astype(np.int8) - complaint
    expected = 7 + complaint @ list(COMPLAINT.values()) + praise @ list(PRAISE.values())

    texts, mentions = [], []
    for review in range(reviews):
        text = "Café 🙂."
        for k in np.flatnonzero(mention[review]):
            sign = polarity[review, k]
            clause = f"the {NOUNS[ids[k]]} was {ADJECTIVES[sign]}"
            opening, start = len(text) + 1, len(text) + len(" Well, ")
            text += f" Well, {clause}, we thought."
            mentions.append((review, start, start + len(clause), k, 1.0, 0.8 * sign, sign, opening, len(text)))
        texts.append(text)
    table = pl.DataFrame(
        {
            "id": [f"r{review}" for review in range(reviews)],
            "text": texts,
            "rating": np.round(expected + rng.normal(0, 0.6, reviews)).clip(1, 10),
            "date": day,
            "item": [f"Inn {number}" for number in item],
            "author": [None] * reviews,
            "state": state,
        },
        REVIEW_SCHEMA,
    ).with_columns(pl.Series("extra:trip", rng.choice(["work", "fun"], reviews)), held_out=np.arange(reviews) % 10 == 0)

    share = (mention + 0.1) / (mention + 0.1).sum(1, keepdims=True)
    per_review = {"share": share, "mention": mention, "praise": praise, "complaint": complaint}
    per_review |= {"sentiment": 0.8 * polarity, "predicted": expected, "subratings": np.empty((reviews, 0))}
    annotations = Annotations(
        pl.DataFrame(mentions, MENTION_SCHEMA, orient="row"),
        **{name: values.astype(np.float32) for name, values in per_review.items()},
    )
    effects = {(name, "complaint"): COMPLAINT[name] for name in ids} | {(name, "praise"): PRAISE[name] for name in ids}
    record = Record(
        version="0",
        settings=FitSettings(),
        scale=(1, 10),
        synthetic=True,
        reviews=reviews,
        tokens=len(mentions),
        wordless_reviews=0,
        chains=2,
        sweeps=400,
        sampling_seconds=1,
        topics=[
            Topic(id=name, name=name, colour=k, words=[NOUNS[name], "was"], seeds=[NOUNS[name]] if k < 3 else [])
            for k, name in enumerate(ids)
        ],
        effects=[
            Effect(topic=name, kind=kind, rhat=1 + j / 1000, reviews=100) for j, (name, kind) in enumerate(effects)
        ],
        holdout=Holdout(reviews=reviews // 10),
        verdict=Verdict(level="trusted", reasons=[]),
    )
    draws = {
        "stars": rng.normal(list(effects.values()), 0.02, (2, 300, len(effects))),
        "topic_share": np.tile(share.mean(0), (2, 300, 1)),
        "log_likelihood": rng.normal(-1000, 3, (2, 300)),
        "support": np.full((2, 300, len(effects)), 100),
    }
    scorer = SimpleNamespace(meaning=None, revises_topics=False)
    return Fit(record=record, reviews=table, annotations=annotations, draws=draws, scorer=scorer)
