"""The clauses of a fit's reviews that are about a question, by meaning."""

import threading
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import LRUCache
from pydantic import Field

from ..core.annotations import clauses_of
from ..core.arrays import Array
from ..core.clause_index import ClauseIndex
from ..core.errors import EncoderUnavailableError, InputError
from ..core.ragged import starts_of
from ..meaning.labeller import Meaning
from ..meaning.search.questions import read_question, search
from .fit import Fit
from .selection import origin

LEAST_LIKENESS = {1: 0.3, 2: 0.34, 3: 0.38, 4: 0.44, 5: 0.5}
"""By strictness."""
USUAL_STRICTNESS = 3
MOST_CHARACTERS = 200
KEPT_QUESTIONS = 8

Strictness = Annotated[int, Field(ge=1, le=5, description="From 1, the loosest, to 5. The default is 3.")]

_matches: WeakKeyDictionary[ClauseIndex, LRUCache[str, pl.DataFrame]] = WeakKeyDictionary()
_lock = threading.Lock()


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


def clauses_about(fit: Fit, question: str, strictness: int) -> pl.DataFrame:
    """In reading order: each one's `review`, span, sentence, `polarity` and `likeness`."""
    meaning = require_meaning(fit)
    if strictness not in LEAST_LIKENESS:
        raise InputError(f"There is no strictness {strictness}. Choose from 1, the loosest, to 5.")
    whole, rows = origin(fit.annotations)
    found = _loosest_matches(meaning, whole.index, checked_question(question))
    found = found.filter(pl.col("likeness") >= LEAST_LIKENESS[strictness])
    if whole is fit.annotations:
        return found
    return clauses_of(found, starts_of(np.bincount(found["review"].to_numpy(), minlength=len(whole.share))), rows)


def is_about(fit: Fit, table: pl.DataFrame, question: str, strictness: int) -> Array:
    """(rows of the table,) bool. A review that the fit lacks is about nothing."""
    reviews = clauses_about(fit, question, strictness)["review"]
    if table is fit.reviews or table is fit.every_review:
        return np.bincount(reviews.to_numpy(), minlength=table.height) > 0
    return table["id"].is_in(fit.reviews["id"].gather(reviews).implode()).to_numpy()


def _loosest_matches(meaning: Meaning, index: ClauseIndex | None, question: str) -> pl.DataFrame:
    """A page asks its question several times, and again under each filter, so the latest answers are kept."""
    if index is None or meaning.words is None:
        raise InputError("This fit was stored without an index of what its reviews are about. Fit again.")
    with _lock:
        latest = _matches.setdefault(index, LRUCache(KEPT_QUESTIONS))
        if (found := latest.get(question)) is not None:
            return found
    try:
        encoder = meaning.reader.open().encoder
    except EncoderUnavailableError as error:
        # The cause can name the server's folders, and this can reach anyone who has a share link.
        raise EncoderUnavailableError(
            "Finding reviews by meaning needs this fit's encoder, which cannot be opened. Run `whystars encoder`."
        ) from error
    found = search(index, read_question(question, encoder, meaning.centre, meaning.words), LEAST_LIKENESS[1])
    with _lock:
        latest[question] = found
    return found
