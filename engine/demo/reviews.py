"""Synthetic reviews of an invented hotel chain, whose true effects are known."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr

from ..core.arrays import Array
from ..core.errors import InputError
from ..text.aspect_packs import load_pack
from .grammar import draw_sentences, load, write_reviews

BATCH = 50_000
KINDS = {"praise": 1, "complaint": -1}


@dataclass(frozen=True)
class Stays:
    """What happened to some guests, before they rate or write."""

    hotel: Array
    day: Array
    trip: Array
    opinions: Array
    """(stays, subjects) int8: 1 is praise, -1 a complaint and 0 silence."""
    effects: Array
    """(stays, subjects): what each opinion adds to the probit."""
    expected: Array
    """(stays,) the probit before its noise."""


def _hotels() -> list[tuple[str, str]]:
    chain = load("chain")
    return [(f"{chain['name']} {city}", state) for state, cities in chain["properties"].items() for city in cities]


def _simulate_stays(count: int, rng: np.random.Generator) -> Stays:
    chain = load("chain")
    subjects, trips = list(chain["subjects"]), list(chain["trips"])
    states = np.array([state for _, state in _hotels()])
    # The properties are the same whatever the seed, so the true effects are too.
    fixed = np.random.default_rng(0)
    size = fixed.uniform(0.6, 1.4, len(states))
    hotel_effect = fixed.normal(0, chain["property_spread"], len(states))
    strength = fixed.normal(0, 0.2, (len(states), len(subjects)))

    days = (chain["last_day"] - chain["first_day"]).days + 1
    hotel = rng.choice(len(states), count, p=size / size.sum())
    day = rng.integers(days, size=count)
    trip = rng.choice(len(trips), count, p=list(chain["trips"].values()))

    # A stay's luck correlates its opinions. Luck affects the rating only through them, so nothing is confounded.
    luck = np.exp(strength[hotel] + rng.normal(0, 0.55, (count, 1)))
    odds, effects = (np.array([about[key] for about in chain["subjects"].values()]).T for key in ("odds", "effects"))
    praise, complaint = odds[0] * luck, odds[1] / luck
    worst, rising, fussy = chain["worst"], chain["rising"], chain["fussy"]
    for plant, exposure in (
        (worst, states[hotel] == worst["state"]),
        (rising, np.clip(2 * (day - days + rising["days"]) / rising["days"], 0, 1)),
        (fussy, trip == trips.index(fussy["trip"])),
    ):
        complaint[:, subjects.index(plant["subject"])] *= plant["factor"] ** exposure
    draw = rng.random(praise.shape) * (1 + praise + complaint)
    opinions = np.select([draw < praise, draw < praise + complaint], [1, -1]).astype(np.int8)
    added = np.select([opinions > 0, opinions < 0], list(effects))
    return Stays(hotel, day, trip, opinions, added, chain["base"] + hotel_effect[hotel] + added.sum(axis=1))


def demo_reviews(count: int = 6000, seed: int = 0) -> pl.DataFrame:
    """Reviews as a user's file would hold them, oldest first. The column `synthetic` is "true" throughout."""
    if count < 1 or seed < 0:
        raise InputError("The demo needs a count of 1 or more and a seed of 0 or more.")
    rng = np.random.default_rng(seed)
    batches = [_draw_reviews(min(BATCH, count - done), count, rng) for done in range(0, count, BATCH)]
    ids = pl.format(f"demo-{seed}-{{}}", pl.int_range(1, count + 1))
    return pl.concat(batches).sort("date", maintain_order=True).select(ids.alias("id"), pl.all())


def _draw_reviews(count: int, guests: int, rng: np.random.Generator) -> pl.DataFrame:
    chain = load("chain")
    subjects = list(chain["subjects"])
    stays = _simulate_stays(count, rng)
    names, states = zip(*_hotels(), strict=True)
    felt = stays.expected + rng.normal(size=count)
    ratings = 1 + np.searchsorted(chain["cuts"], felt)

    def subrating(subject: str) -> pl.Series:
        score = 1.1 + 0.45 * felt + 1.5 * stays.opinions[:, subjects.index(subject)] + rng.normal(0, 0.7, count)
        skipped = np.flatnonzero(rng.random(count) < 0.2)
        return pl.Series(1 + np.searchsorted(chain["cuts"], score)).scatter(skipped, None)

    return pl.DataFrame(
        {
            "title": draw_sentences(load("grammar")["titles"], ratings - 1, rng),
            "text": write_reviews(subjects, stays.opinions, ratings, rng),
            "rating": ratings,
            "date": np.datetime64(chain["first_day"]) + stays.day,
            "item": pl.Series(names).gather(stays.hotel),
            "author": "guest-" + pl.Series(1 + rng.integers(guests, size=count)).cast(pl.String),
            "state": pl.Series(states).gather(stays.hotel),
            "trip_type": pl.Series(list(chain["trips"])).gather(stays.trip),
            **{subject: subrating(subject) for subject in chain["subratings"]},
        }
    ).with_columns(synthetic=pl.lit("true"))


def planted_effects(unseeded: bool = False) -> dict[tuple[str, str], float]:
    """The true effect in stars by (aspect, "praise" or "complaint"), for the aspects of the hotels pack.

    An effect is the change in expected stars against not mentioning the aspect, averaged over the reviews that make
    that praise or complaint: here over 100,000 simulated stays. `unseeded` adds the subjects that the pack lacks.
    """
    chain = load("chain")
    stays = _simulate_stays(100_000, np.random.default_rng(0))

    def stars(probit: Array) -> float:
        return float(1 + ndtr(probit[:, None] - chain["cuts"]).sum(axis=1).mean())

    effects = {}
    for column, subject in enumerate(chain["subjects"]):
        if unseeded or subject in load_pack("hotels").aspects:
            for kind, sign in KINDS.items():
                said = stays.opinions[:, column] == sign
                probit = stays.expected[said]
                effects[subject, kind] = stars(probit) - stars(probit - stays.effects[said, column])
    return effects
