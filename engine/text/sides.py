"""Passages under a heading such as "Liked:" or "Cons:", which says whether they praise or complain.

The reader writes such headings for a file's liked and disliked columns, and sites and customers write their own.
"""

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..reading.cleaning.non_answers import AFTER, BEFORE, NOTHING
from ..reading.cleaning.patterns import EDGE, one_of

_LIKED = one_of("""
    liked|likes|pros?|good|good (?:points|things|stuff)|positives?|positive points|plus(?:s?es)?|advantages|upsides?
    what (?:i|we) (?:liked?|loved?)|what do you like best[^\\n?]{0,40}|positiv|vorteile|points? (?:positifs?|forts?)
    avantages|les plus|ventajas|lo (?:bueno|mejor)|positivo|prós|pontos positivos|vantaggi|pregi|pluspunten|voordelen
    zalety|plusy|плюсы|достоинства|优点|優點|良い点|良かった点|장점""")
_DISLIKED = one_of("""
    disliked|dislikes|cons?|bad|ugly|bad (?:points|things|stuff)|not so good|negatives?|negative points|minus(?:es)?
    disadvantages|downsides?|drawbacks?|what (?:i|we) (?:disliked?|didn't like|did not like|don't like)
    what do you dislike[^\\n?]{0,40}|negativ|nachteile|kontra|contras?|points? (?:négatifs?|faibles?)|inconvénients
    les moins|desventajas|lo (?:malo|peor)|negativo|pontos negativos|contro|svantaggi|difetti|minpunten|nadelen|wady
    minusy|минусы|недостатки|缺点|缺點|悪い点|悪かった点|단점""")
_NEITHER = one_of("""
    overall|summary|verdict|conclusion|bottom line|final thoughts|tips?|notes?|comments?|update|edit|neutral|other
    advice to management|fazit|bilan|conclusión|комментарий|итог""")
_SUMMING_UP = one_of(
    "overall|all in all|in (?:summary|conclusion|short)|bottom line|otherwise|other than that|insgesamt"
)
_AFTER_HEADING = r"(?: ?[:：·]|\?:?\n| ?[-–—] | *\n)"
_NEVER_A_TITLE = one_of("""
    pros|cons|positives|negatives|pluses|minuses|likes|dislikes|(?:dis)?advantages|the (?:good|bad)|vorteile|nachteile
    what (?:i|we|do you) (?:didn't |did not |dis)?like[a-z ]{0,40}|(?:des)?ventajas|points (?:positifs|négatifs)""")
_HEADINGS = (
    rf"(?i)(\A|\n)([ *#•-]*(?:the )?(?:{_LIKED}|{_DISLIKED})\** ?[:：·]|[ *#•-]*{_NEVER_A_TITLE}\**{_AFTER_HEADING})",
    rf"(?i)([.!?…。！|;)] *)((?:the )?(?:{_LIKED}|{_DISLIKED}) ?[:：])",
    r"([^\x00\s] *?)((?:Pros|Cons|PROS|CONS|Positives|Negatives) ?:)",
)
_CUE = rf"(?i)(?:{_LIKED}|{_DISLIKED})\**{_AFTER_HEADING}"
_ENDINGS = (
    rf"(?i)([.!?…。！\n] *)({_NEITHER} ?[:：]|{_SUMMING_UP}{EDGE})",
    r"(\n *\n\s*)([^\x00\s*•+0-9-])",
)
_HEADING = rf"(?i)\A[ *#•-]*(?:the )?(?:({_LIKED})|{_DISLIKED})\**{_AFTER_HEADING}"

_NO_FAULT = one_of("""
    no (?:real |major )?(?:complaints?|negatives?|issues?|problems?|dislikes?|cons|downsides?|faults?|positives?
        pros)(?: or [a-z]+)?
    (?:i |we )?(?:can't|cannot|couldn't|could not) (?:find any ?(?:thing|faults?)|fault (?:it|anything)|complain)
    (?:i |we )?(?:didn't|did not) dislike anything|(?:don't|wouldn't) change (?:a |any)thing
    there (?:wasn't|isn't) anything""")
_ABOUT_FAULTS = one_of("""
    bad|negative|major|wrong|good|positive|(?:not )?to (?:really |not )?(?:dislike|like|complain|fault|improve
        criticise)
    (?:that )?(?:i|we) (?:didn't like|did not like|disliked|don't like|liked)|here
    about(?: (?:this|the) (?:hotel|place|stay))?
    could (?:have been|be) better|auszusetzen|zu (?:bemängeln|meckern|beanstanden)|negatives|à redire|de négatif
    malo""")
_NEW_THOUGHT = one_of(f"""
    (?:it|this|all|every ?thing|(?:i|we) (?:loved|had|enjoyed|thought)|thought|alles|tout|todo|tutto|tudo){EDGE}
    (?:great|excellent|perfect|awesome|lovely|very|(?-i:The|A|One|We|Staff)){EDGE}""")
_DENIAL = (
    rf"(?i)\A([\s*•-]*(?:(?:{BEFORE}|to be honest),? )*(?:{NOTHING}|{_NO_FAULT}|no\.)"
    rf"(?:,? (?:{AFTER}|{_ABOUT_FAULTS}))*)"
    rf"(?: *(?:[.,;!()…。、\n-]|\z)| {_NEW_THOUGHT})"
)
_EXCEPTION = (
    rf"(?i)\A\W*(?:but|except|other than|apart from|besides|only|just|maybe|perhaps|au(?:ß|ss)er|sauf|salvo){EDGE}"
)
_ALL_WAS_WELL = one_of("""
    (?:it was )?(?:all|every ?thing) (?:was |is )?(?:so |just |very )?(?:ok|okay|fine|good|great|perfect)
    (?:i |we )?(?:liked|loved) (?:every ?thing|it all)|alles (?:war )?(?:gut|super|bestens|perfekt|top|prima|goed|ok)
    tout (?:était |est )?(?:bien|parfait)|t[ou]do (?:estuvo |estaba )?(?:bien|perfecto|correcto|ótimo|perfeito)
    tutto (?:bene|perfetto|ok)""")


def _pieces(texts: pl.Series) -> pl.DataFrame:
    """The texts, cut before each heading and at the end of each passage: `review`, `piece` and its `start`."""
    rows = texts.str.contains(_CUE).arg_true()
    if rows.is_empty():
        return pl.DataFrame({"review": rows, "piece": texts.clear(), "start": rows})
    marked = texts.gather(rows).str.replace_all("\x00", " ", literal=True)
    for pattern in (*_HEADINGS, *_ENDINGS):
        marked = marked.str.replace_all(pattern, "${1}\x00${2}")
    length = pl.col("piece").str.len_chars()
    pieces = pl.DataFrame({"review": rows, "piece": marked.str.split("\x00")}).explode("piece")
    return pieces.with_columns(start=length.cum_sum().over("review") - length)


def find_sides(texts: pl.Series) -> tuple[pl.Series, pl.DataFrame]:
    """The texts with blanks for their headings, and each passage's `review`, `start` and `side`: 1, -1 or 0.

    A passage that opens with "Nothing" has that blanked too, and takes no side unless it goes on with an exception.
    """
    pieces = _pieces(texts)
    if pieces.is_empty():
        return texts, pieces.select("review", "start", side=pl.lit(0, pl.Int8))
    piece, heading, body, denial = map(pl.col, ("piece", "heading", "body", "denial"))
    # The first piece is what stands before any heading.
    pieces = pieces.with_columns(
        heading=pl.when(~pl.col("review").is_first_distinct()).then(piece.str.extract(_HEADING, 0))
    )
    pieces = pieces.with_columns(body=piece.str.slice(heading.str.len_chars()))
    pieces = pieces.with_columns(denial=pl.when(heading.is_not_null()).then(body.str.extract(_DENIAL)))
    blanked = heading.str.len_chars().fill_null(0) + denial.str.len_chars().fill_null(0)
    rest = piece.str.slice(blanked)
    is_liked = heading.str.extract(_HEADING, 1).is_not_null()
    denies = denial.is_not_null() & ~rest.str.contains(_EXCEPTION)
    content = ~is_liked & body.str.contains(rf"(?i)\A\s*{_ALL_WAS_WELL}\s*(?:[.!]|\z)")
    pieces = pieces.with_columns(
        side=pl.when(heading.is_null() | denies | content).then(0).when(is_liked).then(1).otherwise(-1).cast(pl.Int8),
        piece=pl.when(blanked > 0).then(pl.lit("\n").str.pad_end(blanked) + rest).otherwise(piece),
    )
    # An empty line straight after a heading does not end its passage.
    after_heading = (
        heading.is_null() & (heading.is_not_null() & (body.str.strip_chars() == "")).shift() & (pl.col("start") > 0)
    )
    pieces = pieces.with_columns(side=pl.when(after_heading).then(pl.col("side").shift()).otherwise("side"))
    whole = pieces.group_by("review", maintain_order=True).agg(piece.str.join())
    return texts.clone().scatter(whole["review"], whole["piece"]), pieces.select("review", "start", "side")


def sides_at(passages: pl.DataFrame, reviews: Array, offsets: Array) -> Array:
    """int8: the side of the passage that holds each of these places in a review."""
    if passages.is_empty():
        return np.zeros(len(reviews), np.int8)
    review, start, side = (column.to_numpy() for column in passages)
    at = np.searchsorted(review.astype(np.int64) << 32 | start, reviews.astype(np.int64) << 32 | offsets, "right") - 1
    return np.where(review[at] == reviews, side[at], 0).astype(np.int8)
