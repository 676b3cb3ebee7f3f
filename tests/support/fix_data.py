"""Synthetic complaints at a chain of places, with lasting differences, bad spells and seasons."""

from typing import NamedTuple

import numpy as np

from whystars.engine.stats.fix_test import FixTest, Followed

WEEKS = 52


class Chain(NamedTuple):
    places: int = 20
    fixed: int = 4
    yearly_reviews: int = 250
    """At each place."""
    lasting: float = 0.3
    passing: float = 0.2
    season: float = 0.15
    """These three are spreads of the logarithm of the rate."""
    picked_on_weeks: int = 8
    """The worst places of so many weeks before the fix are fixed. With 0, any."""
    kept: float = 1.0
    with_untouched: bool = True
    years_after: int = 1


def simulate(chain, random):
    """The reviews of a year before the fix and those after it, and whether each complains."""
    years = 1 + chain.years_after
    spells, memory = random.normal(size=(years * WEEKS, chain.places)), np.exp(-1 / 8)
    for week in range(1, years * WEEKS):
        spells[week] = memory * spells[week - 1] + np.sqrt(1 - memory**2) * spells[week]
    season = chain.season * np.sqrt(2) * np.sin(2 * np.pi * (np.arange(years * WEEKS) / WEEKS + random.random()))
    rates = np.exp(chain.lasting * random.normal(size=chain.places) + chain.passing * spells + season[:, None])
    count = years * chain.places * chain.yearly_reviews
    day = random.integers(-7 * WEEKS, 7 * WEEKS * chain.years_after, count)
    place = random.integers(chain.places, size=count)
    complains = random.random(count) < (0.1 * rates / rates.mean())[day // 7 + WEEKS, place]

    recent = (day < 0) & (day >= -7 * chain.picked_on_weeks)
    badness = np.bincount(place, recent & complains, chain.places) / (np.bincount(place, recent, chain.places) + 1)
    fixed = np.isin(place, np.argsort(-badness, kind="stable")[: chain.fixed])
    complains &= ~(fixed & (day >= 0) & (random.random(count) >= chain.kept))
    shown = fixed | chain.with_untouched
    return Followed(day[shown], place[shown], fixed[shown]), complains[shown].astype(float)


def look_after(weeks, reviews, complains):
    seen = reviews.day < 7 * weeks
    so_far = Followed(reviews.day[seen], reviews.place[seen], reviews.fixed[seen])
    return FixTest(so_far.panel(complains[seen], is_rate=True))
