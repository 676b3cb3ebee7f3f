"""Moves clause boundaries so that a clause holds one opinion, with the words that it needs to be understood.

Commas alone part too little in "lovely staff and awful breakfast", and too much in "not clean, quiet or cheap".
"""

from enum import IntFlag, auto
from functools import cache

import numpy as np

from ..core.arrays import Array
from ..kernels import tokenise as scan
from .function_words import NEGATIONS, function_words
from .lexicon import word_valences
from .spellings import interpret

LEAST_VALENCE = 1.2
"""How strong a word of the lexicon must be to count as an opinion."""
LONGEST_SUBJECT = 4


class Cue(IntFlag):
    AND = auto()
    OR = auto()
    VERB = auto()
    PRONOUN = auto()
    GOOD = auto()
    BAD = auto()
    NEGATION = auto()
    INTENSIFIER = auto()
    FUNCTION_WORD = auto()


OPINION = Cue.GOOD | Cue.BAD
_CUE_WORDS = {
    Cue.AND: "and y et und e и",
    Cue.OR: "or nor ni ou oder noch или",
    Cue.VERB: """is was are were has had have looks looked felt seemed smelled es era fue está estaba son est était
        sont étaient ist war sind waren è erano é foi estava был была было были""",
    Cue.PRONOUN: "i we it they he she there you",
    Cue.INTENSIFIER: "a an very really super extremely muy très sehr molto muito",
    Cue.FUNCTION_WORD: "unfortunately fortunately sadly luckily thankfully honestly",
}


@cache
def _cues_by_word() -> dict[str, int]:
    cues = dict.fromkeys(function_words()["english"], int(Cue.FUNCTION_WORD))
    for word, valence in word_valences().items():
        if abs(valence) >= LEAST_VALENCE:
            cues[word] = int(Cue.GOOD if valence > 0 else Cue.BAD)
    for cue, words in ((Cue.NEGATION, NEGATIONS), *((cue, text.split()) for cue, text in _CUE_WORDS.items())):
        cues |= dict.fromkeys(words, int(cue | Cue.FUNCTION_WORD))
    return cues


def spelling_cues(spellings: list[str]) -> Array:
    """A spelling such as "wasn't" has the cues of both of its words."""
    known = _cues_by_word()

    def cues(spelling: str) -> int:
        words = (spelling,) if spelling.isalpha() and not spelling.endswith("nt") else interpret(spelling)[1]
        return known.get(words[0], 0) | known.get(words[-1], 0)

    return np.fromiter(map(cues, spellings), np.uint16, len(spellings))


class _Pieces:
    """Runs of words between boundaries. Each array has an entry for every word."""

    def __init__(self, cues: Array, begins: Array) -> None:
        self._cues, edges = cues, np.append(np.flatnonzero(begins), len(cues))
        self._first, self._stop = (np.repeat(edge, np.diff(edges)) for edge in (edges[:-1], edges[1:]))
        self.before = np.arange(len(cues)) - self._first
        self.after = self._stop - np.arange(len(cues)) - 1

    def has(self, cue: Cue, offset: int = 0) -> Array:
        """Whether the word so many places on is in the same piece, and has the cue."""
        inside = (offset <= self.after) & (-offset <= self.before)
        found: Array = inside & (np.roll(self._cues, -offset) & int(cue) > 0)
        return found

    def has_earlier(self, cue: Cue) -> Array:
        counts = np.append(0, np.cumsum(self._cues & int(cue) > 0))
        found: Array = counts[:-1] > counts[self._first]
        return found


def regroup(cues: Array, roles: Array, gaps: Array) -> None:
    """Add and remove pauses in `gaps`, in place. Each argument has an entry for every word that was scanned."""
    gaps[(gaps & scan.DASH > 0) & (roles & np.roll(roles, 1) & scan.NUMBER == 0)] |= scan.PAUSE
    ends, turns = gaps & (scan.END | scan.DOT) > 0, roles & scan.CONTRAST > 0
    pieces = _Pieces(cues, ends | turns | (gaps & scan.PAUSE > 0))
    needless = _continues_list(pieces, _Pieces(cues, ends | turns)) & (gaps & scan.DASH == 0)
    gaps[needless] &= ~np.uint8(scan.PAUSE)
    gaps[_begins_opinion(pieces)] |= scan.PAUSE


def _begins_opinion(words: _Pieces) -> Array:
    """The words within a piece at which a second opinion begins."""
    joins = words.has(Cue.AND) & (words.before >= 2) & (words.after >= 2)
    # "The staff were lovely | and the breakfast was awful"
    has_subject, in_subject = words.has(Cue.PRONOUN, 1) & (words.before > 2), ~words.has(Cue.VERB, 1)
    for offset in range(2, LONGEST_SUBJECT + 2):
        has_subject |= words.has(Cue.VERB, offset) & in_subject
        in_subject &= ~(words.has(Cue.AND, offset) & words.has(Cue.FUNCTION_WORD, offset + 1))
    statement = joins & words.has_earlier(Cue.VERB | OPINION) & has_subject
    # "Lovely staff | and (an) awful breakfast"
    described = words.has(OPINION, 1) & ~words.has(OPINION | Cue.FUNCTION_WORD, 2)
    described |= words.has(Cue.INTENSIFIER, 1) & words.has(OPINION, 2) & (words.after >= 3)
    described |= (
        words.has(Cue.INTENSIFIER, 1) & words.has(Cue.INTENSIFIER, 2) & words.has(OPINION, 3) & (words.after >= 4)
    )
    phrase = joins & words.has_earlier(OPINION) & ~words.has(OPINION, -1) & described
    # "Great location | terrible breakfast"
    opposite = words.has(Cue.GOOD, -2) & words.has(Cue.BAD) | words.has(Cue.BAD, -2) & words.has(Cue.GOOD)
    nouns = ~words.has(OPINION | Cue.FUNCTION_WORD, -1) & ~words.has(OPINION | Cue.FUNCTION_WORD, 1)
    unmarked = opposite & nouns & (words.after >= 1) & (words.before - words.has(Cue.INTENSIFIER, -3) == 2)
    found: Array = statement | (phrase | unmarked) & ~words.has_earlier(Cue.NEGATION)
    return found


def _continues_list(words: _Pieces, statements: _Pieces) -> Array:
    """The first words of pieces that say nothing alone, and so belong with the piece before."""
    joiner = Cue.AND | Cue.OR
    item = (words.after == words.has(joiner)) | (words.after == 2) & words.has(joiner, 1)
    own_opinion = words.has(OPINION) | words.has(OPINION, 1) | words.has(OPINION, 2)
    # "not friendly, | helpful or polite" and "great food, | service, | and prices"
    in_list = item & ~words.has(Cue.NEGATION) & (statements.has_earlier(Cue.NEGATION) | ~own_opinion)
    alternative = (words.has(Cue.OR) | words.has(Cue.OR, 1)) & statements.has_earlier(Cue.NEGATION)
    # "Unfortunately, | the lift was broken"
    after_opener = (statements.before == 1) & ~statements.has(OPINION, -1)
    found: Array = (words.before == 0) & (in_list | alternative | after_opener)
    return found
