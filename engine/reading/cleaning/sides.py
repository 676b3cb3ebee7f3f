"""Which side a column takes, and the heading that keeps that side in the review's text.

The heading is part of the text, so the side goes wherever the text does. `engine/text/sides.py` reads it back.
"""

from .. import names

LIKED, DISLIKED = "Liked: ", "Disliked: "
HEADING = rf"(?m)^(?:{LIKED}|{DISLIKED})"


def _words(spaced: str) -> frozenset[str]:
    return frozenset(names.fold(spaced).split())


_GOOD = names.LIKED.core | _words(
    """good best enjoy enjoyed love loved strengths advantages highlights gut gefallen positifs forts aime plus
    ventajas gusto positivos positivi piaciuto vantaggi pluspunten positief voordelen zalety плюсы достоинства
    优点 良い点 장점 well mejor bueno pregi plusy artıları artılar 優點 良かった点 좋았던 좋은점 الإيجابيات المميزات"""
)
_BAD = names.DISLIKED.core | _words(
    """bad worst hate hated weaknesses disadvantages drawbacks downsides better schlecht verbessern
    verbesserungsvorschlage negatifs faibles ameliorer desventajas mejorar negativos negativi contro svantaggi
    migliorare minpunten negatief nadelen wady минусы недостатки 缺点 悪い点 wrong peor malo kontra
    difetti minusy eksileri eksiler 缺點 悪かった点 改善点 단점 아쉬운 아쉬웠던 السلبيات العيوب"""
)
_NEGATIONS = _words("not didn didnt don dont least nicht pas moins menos non meno niet")
_PREPOSITIONS = _words("pro con contra plus")
_OPEN_QUESTION = _words("how why else tell say share add comments wie")


def heading_for(name: str) -> str:
    """`LIKED`, `DISLIKED`, or nothing for a column that takes no side or both, such as "How did you like it?"."""
    words = names.words(name)
    if len(words - names.BODY.core) > 1:
        words -= _PREPOSITIONS
    good, bad = words & _GOOD, words & _BAD
    if bad:
        return "" if good - {"like"} or (good and words & {"dislike", "or"}) else DISLIKED
    if not good or words & {"or", "oder"}:
        return ""
    if words & _NEGATIONS:
        return DISLIKED
    asks_anything = words & _OPEN_QUESTION or "would" in words
    return "" if asks_anything and names.LIKED.match(name) != names.EXACT else LIKED
