"""Which words a corpus's topics leave out: the function words of the languages that it is written in."""

import numpy as np
from scipy import sparse

from ..core.arrays import Array
from .function_words import function_words
from .tokens import Tokens

SAMPLE = 4000
ENGLISH = 0


class Languages:
    """The language of each review: the one whose function words it uses most."""

    def __init__(self, tokens: Tokens) -> None:
        lists = function_words().values()
        self.candidates = np.flatnonzero(tokens.types.is_in(list(frozenset().union(*lists))).to_numpy())
        """The types that any language lists."""
        words = tokens.types.gather(self.candidates).to_list()
        self.listed = np.array([[word in known for known in lists] for word in words], float).reshape(-1, len(lists))
        layout = np.ones(len(tokens.words)), tokens.words, tokens.review_word_start
        self.counts = sparse.csr_array(layout, shape=(len(tokens), len(tokens.types)))[:, self.candidates]
        hits = self.counts @ self.listed
        self.main = int(hits.sum(axis=0).argmax())
        hits[:, self.main] += 2.5  # a few words that happen to be on another list do not change a review's language
        self.of_review: Array = hits.argmax(axis=1)


def find_stop_words(tokens: Tokens) -> Array:
    """(types,) bool. A word stops if it is a function word in most of the reviews that use it.

    So "die" and "hat" stop among German reviews and stay among English ones, and a mixed corpus loses the
    function words of each of its languages.
    """
    languages = Languages(tokens.sample(SAMPLE))
    uses = languages.counts.T @ np.eye(len(function_words()))[languages.of_review]
    uses[:, languages.main] += 0.5
    stops = np.zeros(len(tokens.types), bool)
    stops[languages.candidates] = 2 * (uses * languages.listed).sum(axis=1) > uses.sum(axis=1)
    return stops
