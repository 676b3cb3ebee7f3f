"""Removes an owner's reply that has no marker, by phrases that only a business would write.

Customers write "thank you for your hospitality" and "see you next year" too, so such phrases never show a reply. They
only join one that begins in the next sentence. All the phrases are model-written.
"""

import re
from itertools import islice, pairwise

import polars as pl

from .patterns import EDGE, one_of, phrase_list

_VERY = "(?:(?:so|very|truly|really|extremely|terribly|sincerely|deeply|absolutely|always|greatly|do) ){0,2}"
_WE_ARE = "(?:we are|we're|we were|i am|i'm|i was)"
_THANKS = "(?:thank you|thanks)(?: (?:so|very) much| again| kindly| once again)*"
_KIND = "(?:[a-z0-9-]{3,},? |[0-9] ){0,3}"
_ONLY_A_BUSINESS = one_of(f"""
    {_THANKS} for (?:your|the|such an?|such|this) {_KIND}(?:review|feedback|rating
        (?:great|kind|nice|positive) comments|(?:[45]|five|four)[ -]stars){EDGE}
    {_THANKS} for your (?:[a-z]+ ){{0,2}}(?:comments|stay|visit|business|patronage|loyalty|purchase){EDGE}
    {_THANKS} for (?:taking|finding) (?:the |a |some |a few )?(?:time|moments?
        minutes) (?:out of your [a-z ]{{3,12}})?to (?:review|rate|write|post|leave|share (?:your|this|such|these)
        complete|submit|detail|comment|provide (?:us|your|feedback)|give us your|let us know
        tell us (?:about your|how your?|what you))
    {_THANKS} for (?:choosing|staying (?:with us|at)|reviewing|dining with us|shopping with us|visiting (?:us|our)
        being our guest)
    {_THANKS} for (?:sharing|posting|leaving|completing|writing|submitting|providing) (?:us )?(?:with )?(?:your|a|the
        this|such|our) {_KIND}(?:review|feedback|comments|survey|kind words|thoughts)
    {_THANKS} for (?:sharing your (?:recent )?experience
        bringing (?:this|these|your)[a-z ]{{0,20}} to (?:our|my) attention)
    (?:we|i) {_VERY}(?:appreciate|value) (?:your {_KIND}(?:review|feedback|comments|business|patronage)
        (?:that )?you (?:taking|took) the time to (?:review|write|share|post|leave|detail))
    (?:{_WE_ARE}|so) {_VERY}(?:glad|happy|pleased|delighted|thrilled|excited|ecstatic|sorry|disappointed
        saddened) (?:to (?:hear|know|learn|read|see) )?(?:that )?(?:you (?:[a-z]+ly )?(?:enjoyed|loved?|liked
        had (?:an?|such)|found|chose|experienced|did not|didn't|were (?:able|not|happy|pleased|satisfied|disappointed))
        your (?:stay|visit|experience|room|order|meal))
    {_WE_ARE} {_VERY}(?:glad|happy|pleased|delighted|thrilled|sorry) to (?:hear|learn|read) (?:about|of
        how much) your?{EDGE}
    (?:we are|we're) {_VERY}sorry to (?:hear|learn|read) (?:about|of|that you|this)
    (?:we {_VERY}apologi[sz]e|please accept (?:our|my) (?:[a-z]+ )?apolog(?:y|ies)) (?:for|that) (?:any|the inconv|you)
    your (?:recent (?:stay|visit|review|experience)|(?:stay|experience) (?:with us|at our)
        feedback (?:is|helps|will|with|has))
    (?:hope|forward) to (?:hav(?:e|ing) the (?:pleasure|opportunity|chance) (?:to|of) )?(?:welcom|serv|host)(?:e
        ing)? you{EDGE}
    (?:see|seeing|have|having) you (?:[a-z]+ ){{0,2}}(?:on|during|for) your next
    pleasure (?:to have|having|hosting|to host) you (?:as (?:our|a) guest|stay|with us|here)
    please (?:contact|e-?mail|reach out to|write to) (?:us (?:at|via|directly|so)|our (?:support|customer)|me directly)
    dank[e ,a-zü]{{0,20}} für (?:ihre?|deine?|die) (?:[a-zäöü]+ ){{0,2}}(?:bewertung|feedback|rezension)
    dank[e ,a-zü]{{0,20}} für (?:ihre|deine) (?:(?:positive|nette|offene|ehrliche|ausführliche) )?rückmeldung
    (?:es freut uns|wir freuen uns)(?: sehr)?(?: zu hören)?,? dass (?:sie|ihnen|es ihnen)
    sie (?:[a-zäöü]+ ){{0,5}}begrü(?:ß|ss)en zu dürfen
    (?:merci|remercions) (?:beaucoup |infiniment )?(?:pour|de) (?:votre|ce|cet) (?:[a-zéè]+ )?(?:avis|commentaire
        retour)
    d'avoir pris le temps de (?:nous )?(?:partager|laisser|rédiger)|vous accueillir (?:à|de) nouveau
    nous sommes (?:ravis|désolés|navrés) que (?:vous|votre)
    gracias por (?:su|sus|tu|tus) (?:[a-z]+ )?(?:comentario|opini[oó]n|reseña|valoraci[oó]n|visita)
    gracias por (?:elegirnos|alojarse)
    grazie (?:mille )?per (?:la|il) (?:sua|tua|suo|tuo|vostra) (?:[a-z]+ )?(?:recensione|feedback|commento)
    per averci scelto
    (?:obrigad[oa]|agradecemos) (?:pel[oa]|[oa]) (?:seu|sua) (?:comentário|avaliação|feedback|preferência)
    (?:bedankt|dank) voor (?:uw|je|jouw) (?:[a-z]+ )?(?:review|beoordeling|recensie|feedback)""")
_MOSTLY_A_BUSINESS = one_of(f"""
    (?:your|the) kind words|(?:glad|thankful|to hear) (?:that )?your? (?:enjoyed|liked|had)|hope to see you|we strive
    forward to (?:seeing you|your)|{_THANKS} for (?:staying|sharing|taking (?:the )?time|rating|giving us|letting us)
    (?:to|of|from) our guests|on behalf of the|your (?:next visit|comments|concerns)|apologi[sz]e for
    to welcome you back
    (?:general manager|director of [a-z]+)\\z""")
_TELLING, _LIKELY = f"(?i){_ONLY_A_BUSINESS}", f"(?i){_MOSTLY_A_BUSINESS}"
PHRASE_HINTS = phrase_list("""
    you for your|you for th|you for ch|you for s|you for ta|you for re|you for b|you for vi|you for p|you for c
    you for l|you for w|you for d|you for ra|you for g|much for|thanks for|again for|appreciate your
    appreciate you t|we value
    appreciate that you|glad you|glad that you|happy you|pleased you|thrilled you|delighted you|that you enjoyed
    sorry you|sorry that you|sorry to hear|sorry to read|sorry to learn|to hear you|to hear that you|your recent
    your feedback|stay with us|kind words|see you|seeing you|welcome you|welcoming you|serve you|serving you|host you
    we apologi|our apolog|sincere apolog|sincerely apolog|our guests|we strive|on behalf of|forward to your|contact us
    email us|out to us|contact our|general manager|director of|für ihr|für dein|für die|freut uns|freuen uns|zu dürfen
    votre|vous accueillir|nous sommes|le temps de|gracias por|grazie|averci scelto|obrigad|agradecemos|voor uw|voor je
    voor jouw|Thanks for""")

_LOOK_BACK, _SHORT_REPLY = 400, 200
_BOUNDARY = re.compile(
    r"[.!?…\nTWODHYP](?:(?<=\n)\s*|(?<=[.!?…])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|St|Dr)\.)(?<!Mrs\.)[.!?…]*[)\"”]*(?:More)?\s*"
    r"|(?<=[A-Za-z0-9)]T)(?=hank)|(?<=[a-z] T)(?=hank you|hanks for)"
    r"|(?<=[a-z0-9)][WODHYP])(?=(?:e|ur|n behalf|ear|ello|i|our|lease)\b))"
)
"""The end of a sentence, or the first letter of a reply that follows a review with no full stop."""
_GREETING = re.compile(
    r"(?:Dear|Hello|Hi|Hey|Greetings|Good (?:[Mm]orning|[Aa]fternoon|[Ee]vening|[Dd]ay)|Sehr geehrter?"
    r"|Lieber?|Hallo|Guten Tag|Ch[eè]re?|Bonjour|Estimad[oa]|Hola|Gentile|Prezad[oa]|Olá|Beste|Geachte)"
    r"(?: [^\s,:!]+){0,4} ?[,:!\n]|Dear \w+"
)
_USUAL_IN_REPLIES = re.compile(
    r"\b(?=\w)"
    + one_of("""
    your (?:\\w+ )?(?:stay|visit|review|feedback|comments?|experience|words|expectations|concerns?|business|return
        order)
    you (?:\\w+ly )?(?:enjoyed|had|chose|loved|stayed|found|experienced|back|again|soon)
    (?:see|seeing|welcome|serve) you
    our (?:\\w+ )?(?:guests|team|staff|property|goal|standards|customers|support)|to hear|on behalf of (?:the|our)
    we (?:strive|pride|take pride|apologi[sz]e|appreciate|value)|(?:thank you|thanks)(?: \\w+){0,2} for|general manager
    (?:the|this) (?:\\w+ ){0,2}(?:review|feedback|words|comments)|forward to|we hope|glad|sincerely|regards|director of
    inconvenience|(?:staying|stay) with us|contact us|reach out
    ihre?|ihnen|deine?|dank|votre|vous|merci|gracias|sus?|tus?|grazie|sua|tua|seu|obrigad[oa]|bedankt|uw|jouw""")
    + r"\b"
)
"""Words that are usual in a reply, and that customers also use."""
_RARE_IN_REPLIES = re.compile(
    r"\b(?:(?:my|our) (?:stay|room was|trip|wife|husband|son|daughter|doctor|life)|(?:i|we) (?:stayed|booked|paid)"
    r"|(?:i|we)(?: will|'ll| would)? (?:\w+ly )?(?:be back|return|recommend|stay)"
    r"|your hospitality|(?:helping|making) (?:me|us)|for us)\b"
)
"""Words that a business would seldom use."""
_NEVER_A_BUSINESS = re.compile(
    r"I (?<!\wI )(?:(?:love|hate) (?:it|this)|uninstalled|bought|ordered|paid|booked|stayed)\b"
)
_QUOTING = re.compile(
    r"\b(?:said|says?|saying|told|wrote|replied|responded|response|reply|e-?mail|letter|note|card|sign"
    r"|message|not even|never|without)\b[^.!?]*(?:\.\.+ ?[^.!?]*)?\W(?<![.!?])$"
    r"|\bno\W+$|(?:^|[\s:(-])[\"“'‘]\w[^\"”'’]*$"
)


def _reply_start(text: str, phrase: int, telling: bool) -> int | None:
    """Where the reply begins that has a phrase at this offset. None if the customer seems to have written it."""
    window = max(phrase - _LOOK_BACK, 0)
    marks = _BOUNDARY.finditer(text, window, phrase + len("Thanks for "))
    edges = (mark.start() if mark[0].isalpha() else mark.end() for mark in marks)
    starts = [0] * (window == 0) + [edge for edge in edges if edge <= phrase]
    if not starts:
        return None
    lowered = text.encode().lower().decode()  # Offsets stay the same, and searching beats ignoring case.
    greeting = _GREETING.search(text, starts[-4:][0], phrase)
    start = greeting.start() if greeting else _first_sentence(text, lowered, starts)
    trails_on = text[start].islower() and text[max(start - 3, 0) : start].rstrip().endswith(("..", "…"))
    if trails_on or _QUOTING.search(lowered, max(start - 60, 0), start) or _QUOTING.search(lowered, starts[-1], phrase):
        return None
    if _NEVER_A_BUSINESS.search(text, phrase):
        return None
    if telling and greeting:
        return start
    stands_apart = bool(greeting) or _opens_paragraph(text, start)
    signs = len(list(islice(_USUAL_IN_REPLIES.finditer(lowered, start, start + _LOOK_BACK), 3)))
    if not telling:
        return (
            start if stands_apart and signs >= 3 and (greeting or not _RARE_IN_REPLIES.search(lowered, start)) else None
        )
    return start if signs + stands_apart >= (2 if len(text) - start < _SHORT_REPLY else 3) else None


def _opens_paragraph(text: str, start: int) -> bool:
    """Scrapers leave a line break between paragraphs, or nothing at all."""
    return start > 0 and text[start - 1] != " "


def _first_sentence(text: str, lowered: str, starts: list[int]) -> int:
    """Of the sentences up to a reply's phrase, the first that belongs to the reply."""
    paragraph = next((start for start in reversed(starts) if _opens_paragraph(text, start)), None)
    if (
        paragraph
        and _USUAL_IN_REPLIES.search(lowered, paragraph, starts[-1])
        and not _RARE_IN_REPLIES.search(lowered, paragraph, starts[-1])
    ):
        return paragraph
    for earlier, start in reversed(list(pairwise(starts))):
        if (
            start == paragraph
            or not _USUAL_IN_REPLIES.search(lowered, earlier, start)
            or _RARE_IN_REPLIES.search(lowered, earlier, start)
        ):
            return start
    return starts[0]


def without_unmarked(texts: pl.Series) -> pl.Series:
    """A text that is all reply stays: its writer may only sound like a business."""
    found = pl.DataFrame({"likely": texts.str.find(_LIKELY), "telling": texts.str.find(_TELLING), "text": texts})
    found = found.with_row_index().filter(pl.col("likely").is_not_null() | pl.col("telling").is_not_null())
    kept = []
    for _, likely, telling, text in found.iter_rows():
        offsets = sorted({likely, telling} - {None})
        starts = (_reply_start(text, len(text.encode()[:at].decode()), at == telling) for at in offsets)
        kept.append(text[: next(filter(None, starts), None)])
    return texts.clone().scatter(found["index"], pl.Series(kept, dtype=pl.String))
