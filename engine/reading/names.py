"""What a column's name says about it, in any letter case or spacing and in several languages."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

EXACT, PARTIAL = 2, 1

_VOCABULARY: set[str] = set()


def fold(text: str) -> str:
    """Lower case, without accents or Arabic vowel marks. Kana and Hangul, which come apart too, are put back."""
    bare = re.sub(r"[\u0300-\u036f\u0640\u064b-\u065f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("\u0131", "i")


def compact(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _words(spaced: str) -> frozenset[str]:
    found = frozenset(fold(spaced).split())
    _VOCABULARY.update(found)
    return found


REVIEW = _words(
    "review reviews bewertung bewertungs rezension rezensions avis resena opinion opinione recensione recensie "
    "avaliacao beoordeling recenzja opinia recension omdome anmeldelse отзыв отзыва レビュー 评论 評論 리뷰 口コミ "
    "クチコミ 口こみ 感想 評価 评价 評價 点评 點評 评语 評語 후기 평가 상품평 구매평 مراجعة مراجعات تقييم رأي "
    "inceleme incelemesi degerlendirme degerlendirmesi"
)
PERSON = _words(
    "reviewer author user customer consumer guest client patient respondent buyer member kunden cliente 投稿者 "
    "ユーザー レビュアー お客様 顧客 用户 用戶 作者 评论者 评论人 买家 顾客 客户 会员 작성자 사용자 고객 리뷰어 "
    "مستخدم كاتب عميل مراجع kullanici musteri yazar yorumcu misafir"
)
THING = _words(
    "item product hotel property business restaurant listing app application place store shop branch firm company "
    "employer doctor physician provider airline movie film book course drug game venue outlet clinic hospital package "
    "clothing offering produkt produit producto prodotto produto artikel unterkunft etablissement restaurante filiale "
    "商品 产品 產品 製品 店舗 店 ホテル 施設 アプリ 酒店 店铺 商家 门店 餐厅 景点 상품 제품 매장 호텔 업체 가게 식당 "
    "منتج فندق مطعم متجر فرع urun otel restoran magaza isletme sube"
)
_FILLER = REVIEW | _words("the of your my de du la l d del della da do der des label attributes data node fields im")
_FILLER |= _words("の ご 的 ال")
_NAME = _words(
    "name title nom nombre nome naam display full screen nick nickname profile 名 名前 名称 名稱 昵称 명 이름 닉네임 "
    "اسم ad adi"
)
ID = _words("id uid uuid guid identifier 编号 番号 번호")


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
    "комментарий 本文 内容 コメント 내용 內容 正文 文本 テキスト 본문 댓글 의견 텍스트 تعليق تعليقات نص محتوى yorumu "
    "yorumlar metin metni icerik icerigi"
)
BODY = Role(_TEXT | REVIEW, PERSON | _words("full verified original main free open ended public raw written plain"))
LOOSE_BODY = Role(
    _words(
        "feedback message description remarks notes reason why explain experience sentence snippet details response "
        "answer complaint suggestions thoughts say tell beschreibung descripcion mensaje 意見 理由 自由記述 意见 反馈 "
        "피드백 ملاحظات aciklama gorus mesaj"
    ),
    BODY.core | BODY.allowed | _words("additional other any"),
)
TITLE = Role(
    _words(
        "title summary headline heading header subject titel uberschrift betreff titre titulo titolo tytul rubrik "
        "заголовок タイトル 标题 제목 題名 件名 標題 عنوان baslik basligi"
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
OVERALL = _words("overall gesamt globale global general geral complessivo 総合 总体 综合 总 종합 전체 عام genel")
RATING = Role(
    _words(
        "rating ratings rate rated score star stars overall nps csat satisfaction grade bubbles note sterne punkte "
        "bewertung wertung etoiles notation evaluation puntuacion calificacion valoracion estrellas nota estrelas "
        "avaliacao classificacao voto valutazione stelle punteggio sterren cijfer beoordeling waardering ocena betyg "
        "puan оценка рейтинг 評価 评分 評分 평점 별점 点数 評点 星 スコア 満足度 おすすめ度 评价 評價 星级 星級 打分 "
        "分数 得分 满意度 점수 평가 만족도 تقييم نجوم درجة puani yildiz degerlendirme"
    ),
    OVERALL | PERSON | _words("value given out to num numeric experience net promoter 数 点 عدد sayisi"),
)
LOOSE_RATING = Role(
    _words("recommend recommended recommends recommendation likely likelihood satisfied sentiment polarity voted liked")
)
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
    "published publish publication posted post created create creation submitted submit submission recorded written "
    "投稿 作成 发布 发表 작성 등록 نشر"
)
DATE = Role(
    _words(
        "date dates time timestamp datetime at when datum zeit fecha data datahora tarih tarihi дата 日付 日 日時 "
        "日期 时间 時間 날짜 일 일자 일시 تاريخ"
    )
    | PUBLISHED,
    _words("on and utc iso local gmt publicacion"),
)
OTHER_DATE = _words(
    "updated update modified edited last stay stayed visit visited experienced experience travel flown purchase "
    "order check checkin checkout arrival departure start 更新 宿泊 利用 購入 訪問 入住 购买 수정 방문 구매"
)
NOT_DATE = _words("scraped crawled crawl added seen exported imported birth born joined since duration founded nanos")
STATE = Role(_words("state province region estado"), THING | _words("us code name abbr abbreviation address location"))
ADDRESS = Role(_words("address location city addr"), THING | _words("full formatted street"))
COUNTRY = Role(_words("country land pays pais"), THING | _words("code name address location"))
NOT_STATE = _words("country language lang locale nationality name first currency")
ITEM = Role(THING | _words("asin sku"), _NAME | ID | _words("parent code"))
SITE = Role(_words("location site unit brand model"), _NAME | ID)
AUTHOR = Role(PERSON | _words("autor auteur autore verfasser usuario utilisateur benutzer автор profile"), _NAME | ID)
BARE_NAME = Role(
    _words("name nom nombre nome naam nickname 名前 ニックネーム 昵称 이름 닉네임 اسم isim"), _words("display full")
)
REVIEW_ID = Role(ID, _words("response comment feedback submission recommendation unique external"))
NOT_TEXT = ID | _words("url link address tags email name date time image photo picture language category categories")

_REPLY = re.compile(
    r"repl(?:y|ie)|antwo+rt|antwoord|reponse|respuesta|resposta|risposta|reactie|odpowiedz|ответ|返信|返答|回复|回覆|답글"
    r"|답변|^(?:ال)?رد|yaniti|cevabi"
)
_COMMENT = _words("comment comments")
_COMPANY = _words("owner developer dev seller merchant vendor host manager admin official agent")
RESPONSE = _words("response responses responded answer answered")
_VOCABULARY.update(fold("unix epoch millis total sub subratings extra is has from up job").split())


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
    for cut in range(min(len(run) - 1, 16), 0, -1):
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


def comments_on_reviews(columns: Sequence[str]) -> set[str]:
    """Names such as "Comment Content" and "Comment Date" beside "Review Content". They are the shop's answer."""
    of_reviews = {words(name) - REVIEW for name in columns if words(name) & REVIEW}
    of_comments = {
        name: words(name) - _COMMENT for name in columns if words(name) & _COMMENT and not words(name) & REVIEW
    }
    return set(of_comments) if any(rest & _TEXT and rest in of_reviews for rest in of_comments.values()) else set()


def is_typed(name: str) -> bool:
    """Whether a name promises ratings or dates, and no text."""
    return EXACT in (RATING.match(name), DATE.match(name)) and not BODY.match(name)


def is_known(name: str) -> bool:
    """Whether a cell is one of the usual names of a column."""
    roles = (BODY, LOOSE_BODY, TITLE, RATING, DATE, STATE, ITEM, AUTHOR, BARE_NAME, REVIEW_ID)
    return len(name) <= 40 and not name[:1].isdigit() and any(role.match(name) == EXACT for role in roles)
