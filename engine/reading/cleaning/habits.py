"""What sites and scrapers put around a customer's words. To handle another site, add a row."""

from typing import NamedTuple

from .patterns import one_of


class Habit(NamedTuple):
    pattern: str
    replacement: str = ""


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
MARKUP_CUE = r"</[a-zA-Z]|<[a-zA-Z]+ [a-zA-Z-]+=|/>|<!--|<(?:li|hr|div)>|\[/[a-zA-Z]|\[\*\]|\[\["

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
    Habit(rf"(?s) {_BY_GOOGLE} .*"),
)

_MORE = "(?:More|more|Mehr|Plus|Más|Altro|Più|Mais|Meer|Mer|Więcej|Ещё|Еще)"
_READ_MORE = one_of("""
    (?:Read|Show|See|View) (?:[Mm]ore|[Ll]ess)|(?:READ|SHOW|SEE) (?:MORE|LESS)|Read full review|Full Review
    See translation
    (?:Mehr|Weniger) (?:lesen|anzeigen)|Weiterlesen|Lire la suite|(?:Voir|Afficher|Lire) (?:plus|moins)|En savoir plus
    (?:Leer|Ver|Mostrar) (?:más|menos)|Leggi (?:di più|tutto)|Mostra (?:di più|meno|altro)|(?:Leia|Ler|Ver) mais
    (?:Lees|Toon) (?:meer|minder)|Meer (?:lezen|weergeven)|Läs mer|Les mer|Læs mere|Czytaj więcej|Читать далее
    続きを読む|もっと見る|阅读更多|查看更多|더보기""")
_DAY = r"[^\n]{0,25}[0-9]{4}"
FURNITURE = (
    Habit(rf"(\.\.\.|…) ?{_MORE}\z", "$1"),
    Habit(rf"(?m)(^|[^\pL\pN\s] *|\p{{Ll}}|  ){_READ_MORE} *$", "$1"),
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
FURNITURE_CUE = one_of(f"""
    (?:\\.|…) ?{_MORE}\\z|{_READ_MORE}|view (?:more|less)|Verifi|vérifié|verifica|collected (?:as|by)|not be loaded
    HTML5
    Access Review|for free\\n|Report|Reviewed|Date of|found this|Was this""")

_STARS = "(?i:stars?|Sternen?|étoiles?|estrellas?|stelle|estrelas?|sterren)"
_OUT_OF_FIVE = rf"(?:(?:Rated )?[0-5][.,][05] (?:out of|von|sur|de|su|van) 5 {_STARS}|5つ星のうち[0-5]\.[05])"
RATING_ABOVE = (Habit(rf"\A{_OUT_OF_FIVE}(?:\s*\n|\z)"),)
RATING_IN_TITLE = (
    Habit(rf"\A{_OUT_OF_FIVE}"),
    Habit(rf"(?i)\A(?:[1-5]|one|two|three|four|five|[1-5] out of 5) {_STARS}\z|\A[★☆⭐ ]+\z"),
)
