"""Worded scales, such as "poor" to "excellent" or "strongly disagree" to "strongly agree"."""

import difflib
import re
from collections.abc import Collection
from functools import lru_cache

from .names import fold

_SCALES = [
    [label.strip() for label in line.split(",")]
    for line in """no, yes
false, true
not recommended, recommended
do not recommend, recommend
does not recommend, recommends
doesn't recommend, recommends
would not recommend, would recommend
nicht empfohlen, empfohlen
non recommande, recommande
no recomendado, recomendado
nao recomendado, recomendado
не рекомендую, рекомендую
不推荐, 推荐
おすすめしません, おすすめ
비추천, 추천
thumbs down, thumbs up
negative, positive
negative, neutral, positive
detractor, passive, promoter
poor, fair, good, very good, excellent
terrible, poor, average, very good, excellent
terrible, poor, average, good, excellent
very poor, poor, average, good, excellent
very poor, poor, fair, good, excellent
terrible, poor, fair, good, excellent
terrible, bad, okay, good, excellent
terrible, poor, okay, good, excellent
terrible, bad, okay, good, great
awful, bad, okay, good, great
very bad, bad, okay, good, excellent
bad, poor, average, great, excellent
poor, below average, average, above average, excellent
poor, fair, average, good, excellent
did not like it, it was ok, liked it, really liked it, it was amazing
not at all satisfied, slightly satisfied, moderately satisfied, very satisfied, extremely satisfied
not at all likely, not so likely, somewhat likely, very likely, extremely likely
ungenugend, mangelhaft, befriedigend, sehr gut, ausgezeichnet
sehr schlecht, schlecht, mittel, gut, sehr gut
sehr unzufrieden, unzufrieden, neutral, zufrieden, sehr zufrieden
horrible, mediocre, moyen, tres bon, excellent
tres mauvais, mauvais, moyen, bon, tres bon
tres insatisfait, insatisfait, neutre, satisfait, tres satisfait
pesimo, malo, normal, muy bueno, excelente
malo, regular, bueno, muy bueno, excelente
muy malo, malo, regular, bueno, muy bueno
muy insatisfecho, insatisfecho, neutral, satisfecho, muy satisfecho""".splitlines()
]
_STRENGTHS = {"": 2, "somewhat ": 1, "slightly ": 1, "fairly ": 1} | dict.fromkeys(
    ("very ", "strongly ", "extremely ", "completely ", "highly ", "totally "), 3
)
_POLES = dict.fromkeys(("agree", "satisfied", "likely", "happy", "positive", "good"), 1) | dict.fromkeys(
    ("disagree", "dissatisfied", "unsatisfied", "unlikely", "unhappy", "negative", "bad", "poor"), -1
)
_BIPOLAR = {
    adverb + pole: sign * strength for adverb, strength in _STRENGTHS.items() for pole, sign in _POLES.items()
} | dict.fromkeys(("neutral", "neither", "undecided", "average", "okay", "fair"), 0)
_KNOWN = sorted({*_BIPOLAR, *(label for scale in _SCALES for label in scale)})
_LONGEST = max(map(len, _KNOWN))


def label_key(cell: str) -> str:
    return re.sub(r"[\s_.!-]+", " ", fold(cell)).strip()


@lru_cache(maxsize=4096)
def known_label(cell: str) -> str | None:
    """The known label that a cell spells, with at most one wrong letter: two could be the "un" of "unhappy"."""
    key = re.sub(r"^neither .* nor .*", "neither", re.sub(r"^ok$", "okay", label_key(cell[:60])))
    if key in _KNOWN or len(key) > _LONGEST + 1:
        return key if key in _KNOWN else None
    # One wrong letter leaves the start or the end as it was. Asking that first spares difflib most cells.
    alike = [label for label in _KNOWN if label[:3] == key[:3] or label[-3:] == key[-3:]]
    alike = [label for label in alike if abs(len(label) - len(key)) <= 1]
    return next(iter(difflib.get_close_matches(key, alike, 1, 0.9)), None) if alike else None


def leaning(cell: str) -> int | None:
    """-1 for a label from the bad side of a scale, 0 for its middle and 1 for its good side. None if it is unknown."""
    if label_key(cell).startswith("not at all "):
        return -1
    label = known_label(cell)
    if label is None:
        return None
    scale = next((scale for scale in _SCALES if label in scale), [label])
    side = _BIPOLAR.get(label, 2 * scale.index(label) + 1 - len(scale))
    return (side > 0) - (side < 0)


def worded_scale(cells: Collection[str]) -> tuple[dict[str, float], int] | None:
    """Each cell's step, counted from 1, and the number of steps. None unless all belong to one known scale."""
    labels = {cell: known_label(cell) or "" for cell in cells}
    seen = set(labels.values())
    for scale in _SCALES:
        if seen <= set(scale):
            return {cell: scale.index(label) + 1.0 for cell, label in labels.items()}, len(scale)
    if not seen <= set(_BIPOLAR) or len({_BIPOLAR[label] for label in seen}) < len(seen):
        return None
    if {1, 2} <= {abs(_BIPOLAR[label]) for label in seen}:
        return {cell: _BIPOLAR[label] + 4.0 for cell, label in labels.items()}, 7
    steps = {-3: 1.0, -2: 2.0, -1: 2.0, 0: 3.0, 1: 4.0, 2: 4.0, 3: 5.0}
    return {cell: steps[_BIPOLAR[label]] for cell, label in labels.items()}, 5
