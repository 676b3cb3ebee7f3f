import numpy as np
import polars as pl
import pytest

import whystars

ASPECTS = {"service": ["staff"], "food": ["breakfast"], "pool": ["pool"], "spa": ["sauna"]}
PHRASES = {
    "service": (["The staff were rude", "Unhelpful staff at the desk"], ["The staff were lovely", "Friendly staff"]),
    "food": (["The breakfast was stale", "Awful breakfast eggs"], ["The breakfast was tasty", "Great breakfast eggs"]),
}
PLANTED = {"service": (-1.2, 0.5), "food": (-0.6, 0.3)}
FILLERS = ["We came by train on Monday", "We drove here from the airport", "It was a trip with my sister"]


def synthetic_reviews(count, seed=0):
    """A rating out of 10 is 6 plus the planted effects and noise. Three reviews complain about the pool."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        parts, rating = [rng.choice(FILLERS)], 6 + rng.normal(0, 0.7)
        for aspect, phrases in PHRASES.items():
            side = rng.choice(3, p=[0.2, 0.3, 0.5])
            if side < 2:
                parts.append(rng.choice(phrases[side]))
                rating += PLANTED[aspect][side]
        if number < 3:
            parts.append("The pool was filthy")
        rows.append(
            {"id": f"r{number}", "text": ". ".join(parts) + ".", "rating": float(np.clip(round(rating), 1, 10))}
        )
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def planted():
    return PLANTED


@pytest.fixture(scope="session")
def make_reviews():
    return synthetic_reviews


@pytest.fixture(scope="session")
def planted_fit():
    return whystars.fit(synthetic_reviews(3000), aspects=ASPECTS, topics=7, threads=1)
