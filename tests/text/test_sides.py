"""A heading gives its passage a side, and the side decides between complaint and praise."""

import numpy as np
import polars as pl
import pytest

from whystars.engine.predictors.valence import fit_valence
from whystars.engine.text.labelling import SplitTexts, run_labellers
from whystars.engine.text.tokens import tokenise

SIDES = {
    "Café\nLiked: The bed\nDisliked: The lift, the bar": {"Café": 0, "The bed": 1, "The lift,": -1, "the bar": -1},
    "Bad: Parking. Good: Location": {"Parking.": -1, "Location": 1},
    "Pros: price Cons: noise. Overall fine": {"price": 1, "noise.": -1, "Overall fine": 0},
    "PROS\n- bed\n\n- view\n\nCONS\n\nlift\n\nWe left early": {"bed": 1, "view": 1, "lift": -1, "We left early": 0},
    "Vorteile: Lage. Nachteile: Lärm. Fazit: ja": {"Lage.": 1, "Lärm.": -1, "Fazit: ja": 0},
    "Bad: Nothing. Good: Staff": {"Staff": 1},
    "Good: Nothing": {},
    "Disliked: Nothing, all was perfect": {"all was perfect": 0},
    "Disliked: Nothing it was great": {"it was great": 0},
    "Disliked: There is nothing I didn't like": {},
    "Disliked: No complaints at all": {},
    "Disliked: Alles war gut": {"Alles war gut": 0},
    "Disliked: Nothing, except the lift": {"except the lift": -1},
    "Disliked: Nothing worked": {"Nothing worked": -1},
    "Disliked: Nothing in the minibar": {"Nothing in the minibar": -1},
    "Disliked: No pool": {"No pool": -1},
    "The food was good: eggs": {"The food was good: eggs": 0},
    "Not bad: cheap": {"Not bad: cheap": 0},
    "Good\nThe lift was slow": {"Good": 0, "The lift was slow": 0},
    "Bad - the lift": {"Bad - the lift": 0},
    "Good\nDisliked: lift": {"Good": 0, "lift": -1},
}


def test_headings_give_sides_and_are_in_no_clause():
    texts = list(SIDES)
    tokens = tokenise(pl.Series(texts)).take(np.arange(len(texts)))
    found = {text: {} for text in texts}
    for review, (start, stop), side in zip(tokens.clause_review, tokens.clause_span, tokens.side, strict=True):
        found[texts[review]][texts[review][start:stop]] = side
    assert found == SIDES


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("Disliked: The location", -1),
        ("Liked: The breakfast", 1),
        ("Disliked: More comfortable pillows", -1),
        ("Disliked: The staff were wonderful", 1),
        ("Liked: The room was filthy", -1),
        ("Disliked: Nothing, all was perfect", 1),
    ],
)
def test_a_side_outweighs_what_ratings_taught_but_not_plain_words(text, sign):
    taught = SplitTexts.of(pl.Series(["The location"] * 30 + ["The breakfast"] * 30))
    valence = fit_valence(taught, np.repeat([5.0, 1.0], 30), (1, 5))
    assert run_labellers([valence], taught).polarity.sign[[0, -1]].tolist() == [1, -1]
    assert run_labellers([valence], SplitTexts.of(pl.Series([text]))).polarity.sign.tolist() == [sign]
