"""The function words and negations of each language."""

from functools import cache
from importlib.resources import files

import stop_words

_NEGATIONS = """not no never nor neither none nothing nobody nowhere without hardly barely
    nunca jamás ni nada nadie sin ningún ninguna tampoco ne pas jamais rien aucun aucune sans
    nicht kein keine keinen keinem keiner nie niemals nichts ohne non mai niente nessuno senza não nem sem nenhum
    niet geen nooit niets zonder не нет ни без ні няма inte ej ingen ikke ikkje utan uten uden ei nu fără
    bez değil yok tidak tak bukan không chưa δεν μην όχι لا لم لن ليس לא אין नहीं मत نه 不 没 无 안 못"""
NEGATIONS = frozenset(_NEGATIONS.split())
"""Never stop words."""

LONGEST_BORROWED = 4
"""The stop-words package lists content words too. Short words are far less often among them."""


@cache
def function_words() -> dict[str, frozenset[str]]:
    """By language, English first: our own lists, then the package's for the other languages."""
    text = files(__package__).joinpath("function_words.txt").read_text("utf-8")
    lines = (line.split(":") for line in text.replace("\n ", " ").splitlines())
    lists = {language: words.split() for language, words in lines}
    for language in sorted(set(stop_words.AVAILABLE_LANGUAGES) - set(lists)):
        lists[language] = [word for word in stop_words.get_stop_words(language) if len(word) <= LONGEST_BORROWED]
    return {language: frozenset(words) - NEGATIONS for language, words in lists.items()}
