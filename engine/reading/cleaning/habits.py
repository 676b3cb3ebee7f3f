"""What sites and scrapers put around a customer's words. To handle another site, add a row.

A text is searched for habits only if it has one of their hints: plain phrases that are quick to find.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from .patterns import one_of, phrase_list


class Habit(NamedTuple):
    pattern: str
    replacement: str = ""


def replace(habits: Sequence[Habit], texts: pl.Series) -> pl.Series:
    for habit in habits:
        texts = texts.str.replace_all(habit.pattern, habit.replacement)
    return texts


def _line(pattern: str) -> Habit:
    """A line that says nothing else."""
    return Habit(rf"(?m)^ *{pattern} *(?:\n|\z)")


_ATTRIBUTES = r"""(?:\s+[a-z:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>"']+))*\s*"""
_BLOCK_TAGS = "(?:br|p|div|h[1-6]|hr|li|ul|ol|olist|list|table|tbody|thead|tr|blockquote|section|article|pre|html|body)"
_INLINE_TAGS = one_of("""
    a|b|i|u|em|strong|span|font|small|big|sub|sup|mark|strike|del|ins|code|img|wbr|center|input|o:p
    url|color|size|spoiler|noparse|quote""")
_FORUM_VALUE = r"(?:=[^\]\n]{1,300})?"
MARKUP = (
    Habit(r"(?is)<script[^<>]*>.*?</script>|<style[^<>]*>.*?</style>|<!--.*?-->|\[img\][^\[\s]*\[/img\]"),
    Habit(r"\[\[VIDEOID:\w+\]\]"),
    Habit(r"\[\[ASIN:\w+ ?([^\]]*)\]\]", "$1"),
    Habit(rf"(?i)(?: *(?:</?{_BLOCK_TAGS}{_ATTRIBUTES}/?>|\[/?{_BLOCK_TAGS}{_FORUM_VALUE}\]|\[\*\])\s*)+", "\n"),
    Habit(rf"(?i)</?t[dh]{_ATTRIBUTES}>|\[/?t[dh]\]", " "),
    Habit(rf"(?i)</?{_INLINE_TAGS}{_ATTRIBUTES}/?>|\[/?{_INLINE_TAGS}{_FORUM_VALUE}\]"),
)
"""Only tags that are known by name, so that "<3", "<a bit noisy>" and "[sic]" stay."""
MARKUP_HINTS = phrase_list("""</|/>|="|='|src=|href=|<!--|<li>|<hr>|<div>|[/|[*]|[[""")

_TRANSLATED = one_of("""
    [Tt]ranslat|[Üü]bersetz|[Tt]radu|[Tt]radott|[Vv]ertaal|[Oo]vers[ae]t|[Öö]versat|[Kk]äänt|[Kk]äänn|tłumacz|[Pp]řelož
    [Pp]relož|fordít|[Tt]radus|çevr|[Пп]ерев|[Пп]ерекла|Μετάφρ|terjemah|dịch|翻訳|翻译|翻譯|번역|แปล|ترجم|תורגם""")
_FEW = r"[^()（）\n]{0,20}"
_BY_GOOGLE = rf"[(（]{_FEW}(?:{_TRANSLATED}{_FEW}Google|Google{_FEW}{_TRANSLATED}){_FEW}[)）]"
_ORIGINAL = one_of("""
    Original[a-z]*(?: text)?|Texto original|Avis d'origine|Origineel|Opprinnelig|Oprindelig|Alkuperäinen|Orijinal
    (?:Wersja o|O)ryginalna|Oryginał|Originál|Původní text|Eredeti|Оригинал|Оригінал|Πρωτότυπο|Asli|Bản gốc|原文
    原始评论|原始評論|원문|원본|ต้นฉบับ|الأصل|النص الأصلي|מקור""")
TRANSLATION = (
    Habit(rf"(?s){_BY_GOOGLE}.*?[(（]{_ORIGINAL}[)）]\s*"),
    Habit(rf"\A{_BY_GOOGLE}"),  # With no original beside it, the translation is all there is.
    Habit(rf"(?s)\n\s*{_BY_GOOGLE}.*|{_BY_GOOGLE}\s*\n.*"),
    Habit(rf"(?s) {_BY_GOOGLE} [^\p{{Ll}}].*"),
)

_MORE = phrase_list("More|more|Mehr|Plus|Más|Altro|Più|Mais|Meer|Mer|Więcej|Ещё|Еще")
_READ_MORE = phrase_list("""
    Read more|Read More|READ MORE|Read less|Read Less|Show more|Show More|Show less|See more|See More|See less|View more
    Read full review|Full Review|See translation|Mehr lesen|Mehr anzeigen|Weniger anzeigen|Weiterlesen|Lire la suite
    Voir plus|Lire plus|Afficher plus|Afficher moins|En savoir plus|Leer más|Ver más|Mostrar más|Mostrar menos
    Leggi di più|Leggi tutto|Mostra di più|Mostra meno|Leia mais|Ler mais|Ver mais|Lees meer|Meer lezen|Toon meer
    Läs mer|Les mer|Læs mere|Czytaj więcej|Читать далее|続きを読む|もっと見る|阅读更多|查看更多|더보기""")
_DAY = r"(?:[0-9]{1,2}[a-z.]{0,2} )?(?:\pL{3,10}\.?,? )?(?:[0-9]{1,2}[a-z]{0,2},? )?[0-9/.-]*[0-9]{4}"
CUT_SHORT = (Habit(rf"(\.\.\.|…) ?(?:{'|'.join(_MORE)})\z", "$1"),)
CUT_SHORT_HINTS = tuple(dots + word for dots in ("..", ".. ", "…", "… ") for word in _MORE)
FURNITURE = (
    Habit(rf"(?m)(^|[^\pL\pN\s] *|\p{{Ll}}|  )(?:{'|'.join(_READ_MORE)})[ »›>]*$", "$1"),
    Habit(rf"(?im)[\[(](?:{'|'.join(_READ_MORE)})[\])]$|(\.\.\.|…) ?read more$", "$1"),
    Habit(r"\.\.\.view more|view less\z"),
    Habit(r"\A[✅❎✔️ ]*(?:Trip Verified|Not Verified|Verified Review) *\|"),
    Habit(r"[\[(]This review was collected as part of a promotion\.?[\])]"),
    Habit(r"Review collected by and hosted on G2\.com\.?"),
    Habit(r"(?m)^ *(?:The media could not be loaded|Your browser does not support HTML5 video)\."),
    _line(r"(?:Verified Purchase|Verifizierter Kauf|Achat vérifié|Compra verificada|Acquisto verificato)"),
    _line(r"(?:Early Access Review|Product received for free|Report abuse|Helpful\s+Report(?: abuse)?)"),
    _line(rf"(?:Reviewed in [^\n]{{2,30}} on |Date of (?:experience|stay|visit|travel): ?|Reviewed: ){_DAY}"),
    _line(r"(?:One|[0-9,]+)(?: (?:out )?of [0-9,]+)? (?:person|people) found this (?:review )?(?:helpful|funny)\.?"),
    _line(r"Was this (?:review )?helpful(?: to you)?\?(?: *(?:Yes|No))*"),
)
FURNITURE_HINTS = (
    *_READ_MORE,
    *phrase_list("""
    view less|..view more|verified|verifizierter|achat vérifié|verificada|verificato|collected as|collected by
    not be loaded|html5
    early access|received for free|report abuse|reviewed in|reviewed:|date of|found this h|found this review|was this h
    was this review"""),
    "\nReport",
)

_STARS = "(?i:stars?|Sternen?|étoiles?|estrellas?|stelle|estrelas?|sterren)"
_OUT_OF_FIVE = rf"(?:(?:Rated )?[0-5][.,][05] (?:out of|von|sur|de|su|van) 5 {_STARS}|5つ星のうち[0-5]\.[05])"
RATING_ABOVE = (Habit(rf"\A{_OUT_OF_FIVE}(?:\s*\n|\z)"),)
RATING_ABOVE_HINTS = phrase_list("out of 5 s|von 5 s|sur 5 é|de 5 e|su 5 s|van 5 s|5つ星")
RATING_IN_TITLE = (
    Habit(rf"\A{_OUT_OF_FIVE}"),
    Habit(rf"(?i)\A(?:[1-5]|one|two|three|four|five|[1-5] out of 5) {_STARS}\z|\A[★☆⭐ ]+\z"),
)
RATING_IN_TITLE_HINTS = phrase_list("star|ster|étoile|estrel|stelle|5つ星|★|☆|⭐")
