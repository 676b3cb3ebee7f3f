"""What a column's name says about it, in any letter case or spacing and in several languages."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

EXACT, PARTIAL = 2, 1

_VOCABULARY: set[str] = set()


def fold(text: str) -> str:
    """Lower case, without accents."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def compact(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _words(spaced: str) -> frozenset[str]:
    found = frozenset(fold(spaced).split())
    _VOCABULARY.update(found)
    return found


REVIEW = _words(
    "review reviews bewertung bewertungs rezension rezensions avis resena opinion opinione recensione recensie "
    "avaliacao beoordeling recenzja opinia recension omdome anmeldelse отзыв отзыва レビュー 评论 評論 리뷰"
)
PERSON = _words("reviewer author user customer consumer guest client patient respondent buyer member kunden cliente")
THING = _words(
    "item product hotel property business restaurant listing app application place store shop branch firm company "
    "employer doctor physician provider airline movie film book course drug game venue outlet clinic hospital "
    "package clothing offering produkt produit producto prodotto produto artikel unterkunft etablissement "
    "restaurante filiale 商品 产品"
)
_FILLER = REVIEW | _words("the of your my de du la l d del della da do der des label attributes data node fields im")
_NAME = _words("name title nom nombre nome naam display full screen nick nickname profile")
ID = _words("id uid uuid guid identifier")


@dataclass(frozen=True)
class Role:
    core: frozenset[str]
    """One of these must be in the name."""
    allowed: frozenset[str] = frozenset()
    """Other words that the name can have and still match exactly."""

    def match(self, name: str) -> int:
        found = words(name)
        if not found & self.core:
            return 0
        return EXACT if all(w in self.core or w in self.allowed or w in _FILLER for w in found) else PARTIAL


_TEXT = _words(
    "text body content comment comments verbatim testimonial kommentar inhalt texte commentaire commentaires contenu "
    "texto comentario comentarios contenido conteudo testo commento tekst opmerking tresc komentarz yorum текст "
    "комментарий 本文 内容 コメント 내용"
)
BODY = Role(_TEXT | REVIEW, PERSON | _words("full verified original main free open ended public raw written plain"))
LOOSE_BODY = Role(
    _words(
        "feedback message description remarks notes reason why explain experience sentence snippet details response "
        "answer complaint suggestions thoughts say tell beschreibung descripcion mensaje"
    ),
    BODY.core | BODY.allowed | _words("additional other any"),
)
TITLE = Role(
    _words(
        "title summary headline heading header subject titel uberschrift betreff titre titulo titolo tytul rubrik "
        "заголовок タイトル 标题 제목"
    ),
    _TEXT,
)
_PART = _TEXT | _words("what did you we could be can most about best feedback points point")
LIKED = Role(_words("pros pro liked like likes positive positives positiv positif positivo vorteile avantages"), _PART)
DISLIKED = Role(
    _words(
        "cons con disliked dislike dislikes negative negatives negativ negatif negativo nachteile inconvenients "
        "contras contra improve improved improvement improvements"
    ),
    _PART,
)
OVERALL = _words("overall gesamt globale global general geral complessivo")
RATING = Role(
    _words(
        "rating ratings rate rated score star stars overall nps csat satisfaction grade bubbles note sterne punkte "
        "bewertung wertung etoiles notation evaluation puntuacion calificacion valoracion estrellas nota estrelas "
        "avaliacao classificacao voto valutazione stelle punteggio sterren cijfer beoordeling waardering ocena betyg "
        "puan оценка рейтинг 評価 评分 評分 평점 별점"
    ),
    OVERALL | PERSON | _words("value given out to num numeric experience net promoter"),
)
LOOSE_RATING = Role(_words("recommend recommended likely likelihood satisfied sentiment polarity voted liked"))
NOT_RATING = ID | _words(
    "average avg mean median count counts number num no nr n votes vote likes thumbs useful funny cool helpfulness "
    "year month day days week weeks hour hours nights age version index unnamed page rank position price cost amount "
    "quantity qty guests adults children size length duration progress status code zip lat lng latitude longitude "
    "photos images visits level tier class floor fold cluster group type category segment click words contributions "
    "jahr monat anzahl nombre predicted confidence"
)
ASPECT = _words(
    "value room rooms location cleanliness clean service services staff food sleep quality comfort facilities "
    "amenities checkin check ambiance ambience atmosphere breakfast wifi communication accuracy delivery shipping "
    "support culture balance management benefits career knowledge punctual punctuality entertainment money taste "
    "sauberkeit lage personal zimmer essen proprete emplacement limpieza servicio ubicacion comida"
)
PUBLISHED = _words(
    "published publish publication posted post created create creation submitted submit submission recorded written"
)
DATE = Role(
    _words("date dates time timestamp datetime at when datum zeit fecha data datahora tarih дата 日付 日期 时间 날짜")
    | PUBLISHED,
    _words("on and utc iso local gmt publicacion"),
)
OTHER_DATE = _words(
    "updated update modified edited last stay stayed visit visited experienced experience travel flown purchase "
    "order check checkin checkout arrival departure start"
)
NOT_DATE = _words("scraped crawled crawl added seen exported imported birth born joined since duration founded")
STATE = Role(_words("state province region estado"), THING | _words("us code name abbr abbreviation address location"))
ADDRESS = Role(_words("address location city addr"), THING | _words("full formatted street"))
COUNTRY = Role(_words("country land pays pais"), THING | _words("code name address location"))
NOT_STATE = _words("country language lang locale nationality name first currency")
ITEM = Role(THING | _words("asin sku"), _NAME | ID | _words("parent code"))
SITE = Role(_words("location site unit brand model"), _NAME | ID)
AUTHOR = Role(PERSON | _words("autor auteur autore verfasser usuario utilisateur benutzer автор profile"), _NAME | ID)
BARE_NAME = Role(_words("name nom nombre nome naam nickname"), _words("display full"))
REVIEW_ID = Role(ID, _words("response comment feedback submission recommendation unique external"))
NOT_TEXT = ID | _words("url link address tags email name date time image photo picture language category categories")

_REPLY = re.compile(
    r"repl(?:y|ie)|antwo+rt|antwoord|reponse|respuesta|resposta|risposta|reactie|odpowiedz|ответ|返信|回复|답글"
)
_COMPANY = _words("owner developer dev seller merchant vendor host manager admin official agent")
RESPONSE = _words("response responses responded answer answered")
_VOCABULARY.update(fold("unix epoch millis total sub subratings extra is has from up ratings job").split())


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """A name's words, without its numbers: "reviewText", "REVIEWTEXT" and "review.text" all have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID|URL)", " ", name[:300])
    whole = _segments(compact(name[:300]))
    found = [part for word in re.findall(r"[^\W\d_]+", fold(spaced)) for part in _segments(word) or [word]]
    return frozenset(whole if whole and not _VOCABULARY.issuperset(found) else found)


@lru_cache(maxsize=4096)
def _segments(run: str) -> tuple[str, ...]:
    """Letters that were run together, as known words. Empty if they are anything else."""
    if run in _VOCABULARY:
        return (run,)
    for cut in range(min(len(run) - 2, 16), 1, -1):
        head, tail = run[:cut], run[cut:]
        if (
            head in _VOCABULARY
            and (cut > 2 or not head.isascii())
            and (len(tail) > 2 or tail in ("id", "at", "on") or not tail.isascii())
        ):
            rest = _segments(tail)
            if rest:
                return (head, *rest)
    return ()


def is_reply(name: str) -> bool:
    """Whether a column plainly belongs to the company's answer."""
    found = words(name)
    answers = bool(found & RESPONSE) and bool(found & (THING | _COMPANY | {"management"}))
    return bool(_REPLY.search(compact(name))) or answers or bool(found & _COMPANY and found & (_TEXT | {"message"}))


def is_known(name: str) -> bool:
    """Whether a cell is one of the usual names of a column."""
    roles = (BODY, LOOSE_BODY, TITLE, RATING, DATE, STATE, ITEM, AUTHOR, BARE_NAME, REVIEW_ID)
    return len(name) <= 40 and not name[:1].isdigit() and any(role.match(name) == EXACT for role in roles)
