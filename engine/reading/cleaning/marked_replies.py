"""Removes an owner's reply that follows a marker such as "Response from the owner". The markers are model-written."""

import polars as pl

from .habits import Habit, replace
from .patterns import EDGE, one_of, phrase_list

_BUSINESS = one_of("""
    (?:business |store |shop |property |hotel |general )?(?:owner|manager|management)|hotel|property|host|business
    company
    developer|seller|vendor|merchant|store|shop|restaurant|manufacturer|provider|employer""")
_MARKER = one_of(f"""
    (?:response|reply|answer) (?:from|by) (?:the )?{_BUSINESS}|{_BUSINESS}(?:'s)? (?:response|reply)
    antwort (?:vom|des|der) (?:inhabers?|eigentümers?|hotels|unterkunft|entwicklers|verkäufers|unternehmens|managements)
    réponse (?:du |de l'|de la )(?:propriétaire|établissement|direction|développeur|vendeur|hôte|hôtel|entreprise)
    respuesta (?:del|de la) (?:propietario|alojamiento|hotel|dirección|desarrollador|vendedor|empresa|establecimiento)
    risposta (?:dal|del|della) (?:proprietario|titolare|struttura|direzione|venditore|gestore)
    resposta d[oa] (?:proprietário|empresa|hotel|gerência|vendedor|desenvolvedor|alojamento)
    (?:reactie|antwoord) van (?:de )?(?:eigenaar|accommodatie|verkoper)|svar (?:fra|från) (?:eieren|ejeren|ägaren)
    odpowiedź właściciela|[iİ]şletme sahibinin yanıtı|ответ (?:владельца|компании|продавца|разработчика|отеля)
    オーナーからの返信|(?:商家|店家|酒店|业主|業主|卖家)回[复覆应應]|업체 대표 응답|사장님 (?:답글|댓글)
    رد من المالك""")
_AGO = one_of(rf"""
    (?:ago|fa|atrás|geleden|sedan|siden|temu|önce){EDGE}|назад|[^\s:]{{0,4}}[前전]
    (?:vor|il y a|hace|há|قبل|منذ) [^\s:]+(?: [^\s:]+)?""")
_WHEN = rf"(?: ?[(,·-]? ?(?:[^\s:]+ ){{0,4}}?(?:{_AGO}|[0-9/.-]*[0-9]{{4}})\)?)"
_NAME = r"\p{Lu}[^\s:]*(?: [\p{Lu}&][^\s:]*){0,5}"
MARKER_HINTS = phrase_list("""
    Response from|response|reply|answer from|answer by|antwort|réponse|respuesta|risposta|resposta|reactie van
    antwoord van|svar fr|responded to this|replied:|business owner
    właściciela|yanıtı|Ответ|ответ в|返信|回复|回覆|回应|回應|응답|사장님|رد من""")
_MARKED = (
    Habit(rf"(?ism)^[ \[(*>-]*{_MARKER}(?:{_WHEN}|[\])*]* ?(?:[:：\n]|[-–—] )).*"),
    Habit(rf"(?is)([.!?…。！|]) *[\[(]?{_MARKER}(?:{_WHEN}|[\])]? ?[:：]).*", "$1"),
    Habit(rf"(?s)Response from the owner(?:{_WHEN}| ?[:\n]).*"),
    Habit(rf"(?s)\n[ *>-]*(?:Response|Reply) from {_NAME}(?:, [^\n:]{{1,80}})?{_WHEN}?[ *-]*[:\n].*"),
    Habit(rf"(?s)\n[ *>-]*(?:(?:Response|Reply):|{_NAME} replied: *\n).*"),
    Habit(r"(?s)\n(?:[^\n]{1,120}, responded to this review|Comment from [^\n]{1,100}Business Owner *\n).*"),
)
_AFTER_MARKER = r"\A[^:\n]{0,60}?(?::| [-–—]) *"
_TOLD_OF = _AFTER_MARKER + one_of(r"""
    [\p{Ll}"“\x27‘]|[0-9.]+ ?/ ?(?:5|10)(?:[^/0-9]|\z)
    (?:Very )?(?:None|Nothing|Fast|Quick|Prompt|Slow|Good|Great|Excellent|Poor|Bad|Terrible|Rude) *(?:[.,\n]|\z)""")
"""A customer who tells of a response or rates it, as in "Management response: none." """
_SAID_TO_A_CUSTOMER = (
    rf"(?i)\A\W*response from the owner|{_AFTER_MARKER}\W?(?:hi|hello|hey|dear|thanks?|sorry|we|please|hallo|danke"
    rf"|vielen|bonjour|merci|hola|gracias|grazie|obrigad[oa]|bedankt){EDGE}"
)


def without_marked(texts: pl.Series) -> pl.Series:
    kept = replace(_MARKED, texts)
    cut = texts.str.slice(kept.str.len_chars()).str.strip_chars_start()
    return texts.zip_with(cut.str.contains(_TOLD_OF) & ~cut.str.contains(_SAID_TO_A_CUSTOMER), kept)
