"""Synthetic annotated reviews whose true rates are known, for the tests and the benchmark of states and changes."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl
from scipy.special import expit, logit

from whystars.engine.core.annotations import MENTION_SCHEMA, Annotations
from whystars.engine.core.record import Record, Topic
from whystars.engine.reading.states import STATE_NAMES, TERRITORIES
from whystars.engine.reading.table import REVIEW_SCHEMA

STATES = np.array([code for code in STATE_NAMES if code not in TERRITORIES])
BASELINE, RECENT = date(2024, 1, 15), date(2024, 2, 15)


@dataclass(frozen=True)
class Annotated:
    """The parts of a fit that these analyses read."""

    record: Record
    reviews: pl.DataFrame
    annotations: Annotations
    textless = pl.DataFrame()

    @property
    def every_review(self):
        return self.reviews

    def with_columns(self, *columns, **named):
        return replace(self, reviews=self.reviews.with_columns(*columns, **named))


def annotated(rng, complaint, **columns):
    """Reviews with these complaints, (reviews, topics), and these columns of the review table."""
    count, topics = complaint.shape
    complaint = complaint.astype(np.float32)
    praise = (1 - complaint) * (rng.random(complaint.shape) < 0.4).astype(np.float32)
    share = (complaint + praise + 0.1) * rng.random(complaint.shape, np.float32)
    share /= share.sum(1, keepdims=True)
    rating = np.clip(np.round(4.3 - complaint.sum(1) + rng.normal(0, 0.7, count)), 1, 5)
    table = pl.DataFrame({"id": np.arange(count), "text": "synthetic", "rating": rating} | columns)
    table = table.with_columns(
        (pl.col(name) if name in table.columns else pl.lit(None).alias(name)).cast(kind)
        for name, kind in REVIEW_SCHEMA.items()
    )
    record = Record.model_construct(
        scale=(1, 5), topics=[Topic(id=f"t{k}", name=f"topic {k}", colour=k, words=[]) for k in range(topics)]
    )
    annotations = Annotations(
        mentions=pl.DataFrame(schema=MENTION_SCHEMA),
        share=share,
        mention=complaint + praise,
        praise=praise,
        complaint=complaint,
        sentiment=praise - complaint,
        predicted=rating,
        subratings=np.zeros((count, 0), np.float32),
    )
    return Annotated(record, table, annotations)


def layout(rng, reviews, items):
    """Each review's item and each item's state. Both sizes are skewed, as on review sites."""
    sizes, popularity = rng.lognormal(0, 1.1, len(STATES)), rng.lognormal(0, 1.2, items)
    return rng.choice(items, reviews, p=popularity / popularity.sum()), rng.choice(51, items, p=sizes / sizes.sum())


def state_reviews(rng, state_spread, item_spread=0.6, reviews=10_000, items=1500, topics=4):
    """Reviews, and the true complaint rate of each state's average item. Spreads are in log odds."""
    item, state = layout(rng, reviews, items)
    odds = logit(np.geomspace(0.03, 0.3, topics)) + rng.normal(0, state_spread, (len(STATES), topics))
    rates = expit(odds[state] + rng.normal(0, item_spread, (items, topics)))
    points, weights = np.polynomial.hermite_e.hermegauss(20)
    truth = expit(odds[..., None] + item_spread * points) @ weights / weights.sum()
    complaint = rng.random((reviews, topics)) < rates[item]
    return annotated(rng, complaint, item=item, state=STATES[state[item]]), dict(zip(STATES, truth, strict=True))


def two_periods(rng, rise=0.0, where=None, swing=0.0, reviews=4000, items=150, topics=4):
    """Two periods in which the items differ from each other and their popularity shifts.

    `rise` is added to the log odds of the last topic in the recent period, everywhere or in the largest "state" or
    "item". `swing` is the spread of each item's own passing change. Returns the reviews and where the rise is.
    """
    item, state = layout(rng, reviews, items)
    recent = rng.random(reviews) < rng.beta(2, 2, items)[item]
    odds = logit(np.geomspace(0.03, 0.2, topics)) + rng.normal(0, 0.6, (items, topics))
    odds = (odds + rng.normal(0, swing, (2, items, topics)))[recent.astype(int), item]
    columns = {"item": item.astype(str), "state": STATES[state[item]]}
    risen, largest = recent, None
    if where:
        values, counts = np.unique(columns[where], return_counts=True)
        largest = str(values[counts.argmax()])
        risen = recent & (columns[where] == largest)
    odds[risen, -1] += rise
    dates = np.where(recent, np.datetime64(RECENT), np.datetime64(BASELINE))
    return annotated(rng, rng.random(odds.shape) < expit(odds), date=dates, **columns), largest


def shifting_mix(rng, kind, rise=0.0, reviews=4000, items=150, topics=4):
    """Two periods in which nothing changes but who is heard: the kinds of review that complain most grow commoner.

    `kind` is "item" or another column. `rise` is added to the log odds of the last topic in the recent period.
    """
    item, state = layout(rng, reviews, items)
    quality = rng.normal(0, 1, items)
    harsh = rng.random(reviews) < 0.3
    badness = quality[item] if kind == "item" else 1.5 * harsh - 0.5
    recent = rng.random(reviews) < expit(1.2 * badness)
    odds = logit(np.geomspace(0.03, 0.2, topics)) + (0.8 * badness + (kind != "item") * 0.4 * quality[item])[:, None]
    odds[recent, -1] += rise
    columns = {"item": item.astype(str), "state": STATES[state[item]]}
    columns |= {} if kind == "item" else {kind: np.where(harsh, "de", "en")}
    dates = np.where(recent, np.datetime64(RECENT), np.datetime64(BASELINE))
    return annotated(rng, rng.random(odds.shape) < expit(odds), date=dates, **columns)


def seasons(rng, rise=0.0, days=450, reviews=12_000, items=20, topics=4):
    """Reviews up to the end of July 2024. Every July brings more complaints, and the last one `rise` on top."""
    day = np.datetime64("2024-07-31") - rng.integers(days, size=reviews)
    july = day.astype("datetime64[M]").astype(int) % 12 == 6
    item = rng.integers(items, size=reviews)
    odds = logit(np.geomspace(0.03, 0.2, topics)) + rng.normal(0, 0.5, (items, topics))[item] + 0.9 * july[:, None]
    odds[day >= np.datetime64("2024-07-01"), -1] += rise
    return annotated(rng, rng.random(odds.shape) < expit(odds), date=day, item=item.astype(str))
