"""The function words of the languages that a corpus is written in."""

from functools import cache
from importlib.resources import files

import numpy as np
import stop_words
from scipy import sparse

from ..core.arrays import Array
from .tokens import Tokens

_NEGATIONS = """not no never nor neither none nothing nobody nowhere without hardly barely
    nunca jamás ni nada nadie sin ningún ninguna tampoco ne pas jamais rien aucun aucune sans
    nicht kein keine keinen keinem keiner nie niemals nichts ohne non mai niente nessuno senza não nem sem nenhum
    niet geen nooit niets zonder не нет ни без ні няма inte ej ingen ikke ikkje utan uten uden ei nu fără
    bez değil yok tidak tak bukan không chưa δεν μην όχι لا لم لن ليس לא אין नहीं मत نه 不 没 无 안 못"""
NEGATIONS = frozenset(_NEGATIONS.split())
"""Never stop words."""

LONGEST_BORROWED = 4
"""The stop-words package lists content words too. Short words are far less often among them."""
SAMPLE = 4000
ENGLISH = 0


@cache
def function_words() -> dict[str, frozenset[str]]:
    """By language, English first: our own lists, then the package's for the other languages."""
    text = files(__package__).joinpath("function_words.txt").read_text("utf-8")
    lines = (line.split(":") for line in text.replace("\n ", " ").splitlines())
    lists = {language: words.split() for language, words in lines}
    for language in sorted(set(stop_words.AVAILABLE_LANGUAGES) - set(lists)):
        lists[language] = [word for word in stop_words.get_stop_words(language) if len(word) <= LONGEST_BORROWED]
    return {language: frozenset(words) - NEGATIONS for language, words in lists.items()}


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
