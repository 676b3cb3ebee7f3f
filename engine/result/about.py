"""The clauses of a fit's reviews that are about a question, by meaning."""

from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from ..core.arrays import Array
from ..core.errors import EncoderUnavailableError, InputError
from ..meaning.labeller import Meaning
from ..meaning.search.questions import clause_index
from .fit import Fit

LEAST_LIKENESS = {1: 0.3, 2: 0.34, 3: 0.38, 4: 0.44, 5: 0.5}
"""By strictness."""
USUAL_STRICTNESS = 3
MOST_CHARACTERS = 200

Strictness = Annotated[int, Field(ge=1, le=5, description="From 1, the loosest, to 5. The default is 3.")]


def checked_question(question: str) -> str:
    """Without needless spaces."""
    question = " ".join("".join(letter if letter.isprintable() else " " for letter in question).split())
    if len(question) > MOST_CHARACTERS or not any(map(str.isalnum, question)):
        raise InputError(f"Say what the reviews should be about in 1 to {MOST_CHARACTERS} characters, as in “pets”.")
    return question


def require_meaning(fit: Fit) -> Meaning:
    if fit.scorer.meaning is None:
        raise InputError(
            "This fit was made from words alone, so it cannot find reviews by what they are about. "
            "Search the reviews for words, or fit the model aspects with an encoder."
        )
    return fit.scorer.meaning


def clauses_about(fit: Fit, question: str, strictness: int, texts: pl.Series | None = None) -> pl.DataFrame:
    """In reading order: each one's `review`, span, sentence, `likeness`, and `polarity` as its words alone give it.

    The texts are by default those of the fit's reviews.
    """
    meaning = require_meaning(fit)
    if strictness not in LEAST_LIKENESS:
        raise InputError(f"There is no strictness {strictness}. Choose from 1, the loosest, to 5.")
    try:
        index = clause_index(meaning, fit.vectors)
    except EncoderUnavailableError as error:
        # The cause can name the server's folders, and this can reach anyone who has a share link.
        raise EncoderUnavailableError(
            "Finding reviews by meaning needs this fit's encoder, which cannot be opened. Run `whystars encoder`."
        ) from error
    texts = fit.reviews["text"] if texts is None else texts
    return index.search(texts.fill_null(""), checked_question(question), LEAST_LIKENESS[strictness])


def is_about(fit: Fit, texts: pl.Series, question: str, strictness: int) -> Array:
    """(texts,) bool, as this fit reads them."""
    return np.bincount(clauses_about(fit, question, strictness, texts)["review"].to_numpy(), minlength=len(texts)) > 0
