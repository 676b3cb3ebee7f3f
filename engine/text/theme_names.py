"""Names a group of clauses by quoting a short, typical one that names no person."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.holdout import text_hashes
from .clause_texts import bare
from .example_clauses import example_lines
from .function_words import NEGATIONS, function_words
from .lexicon import word_valences
from .restating import VERDICT_WORDS

WORD = r"\p{L}[\p{L}\p{M}'-]*"
JAPANESE_WORD = r"\p{Han}+|\p{Katakana}[\p{Katakana}ー]*|\p{Hiragana}+"
"""Japanese has no spaces, but a change of script mostly marks where a word ends."""
JAPANESE_ENDING = r"^\p{Hiragana}+$"
LONGEST_QUOTED, LONGEST_NAME = 90, 56
"""In characters: a clause that may be quoted, and a name that is not a last resort."""
OPENING = (
    r"^(?:(?:and|but|also|however|though|although|except|because|so|plus|yet|just|unfortunately|overall|that|as|while"
    r"|und|aber|jedoch|leider|y|pero|aunque|et|mais|cependant|però|porém|maar|и|но|однако"
    r"|(?:the |my |our )?(?:only|one|biggest) \w+ (?:was|is)(?: that)?)\b,? |\w+ ?: ?|但是?|而且|しかし|そして)+"
)
CLOSING = r",? (?:though|too|as well|at all|however|either|also|here|there)$"
UNFINISHED = r"\b(?:the|a|an|was|is|were|are|very|and|or|of|to|with|so|be|had|has|not|my|our|bit|in|for|at|but)$"
VAGUE_PRONOUN = r"^(?:he|she|it|it's|its|they|this|his|her|i|we|you|was|is|were|then|there|all)\b|\b(?:it|them)$"
FRAGMENT = (
    r"^(?:which|who|what|when|where|if|since|once|after|before|until|due|with|to|for|from|or|of|at|in|on|by|like"
    r"|despite|rather|especially|including|even)\b|\betc$"
)
"""A clause that makes no sense without the rest of its sentence."""
USUALLY_NEGATED = 0.35
"""Where fewer of a group's clauses are negated, a negated name may say the opposite: "not about the money"."""
FAULT_WORDS = """small old cold hot thin hard dark too limited closed missing late long far steep tight narrow smell
    smells noise bugs extra needs"""
"""Beside the lexicon's negative words, these say what is wrong when they stand in a complaint."""
ABBREVIATION = re.compile(r"(?i)\b(?:tv|ac|mri|usb|atm|gps|pdf|hdmi|faq|sms|ev)\b")
TITLE = r"\b(?:dr|mr|mrs|ms|miss|herr|frau|mme|sr|sra)\b"
TITLED_PERSON = rf"{TITLE}\.? {WORD}|[\p{{Han}}\p{{Katakana}}ー]+(?:さん|様|氏|先生|小姐|女士)"
"""In Japanese and Chinese the title follows the name."""
MOST_TITLED = 0.25
"""A word is a name if more of its uses have a title. Any word can follow "miss" or "meine Frau" now and then."""
THING = r"\b(?:the|a|my|our|your|their|no) (?:bill|rose|mark|joy|crystal)\b"
"""Where a word that may be a person's name is not one."""
IDEAL_WORDS = 4
USUAL_SHARE = 0.45
"""A word counts for a name if it is in more than this share of the clauses, and otherwise against it."""
FALLBACK_WORDS = 3


@cache
def people() -> frozenset[str]:
    return frozenset(" ".join(example_lines("people")).split())


@cache
def common_words() -> frozenset[str]:
    """Words that the built-in examples spell with no capital."""
    lines = pl.Series([line for name in ("complaint", "praise") for line in example_lines(name)])
    words = lines.str.replace_all(rf"(?i){TITLE}\.? \w+", "").str.extract_all(WORD).explode().drop_nulls().unique()
    return frozenset(words.filter(words == words.str.to_lowercase())) - people()


@cache
def _opinion_words(sign: int) -> frozenset[str]:
    """Words that say what was wrong, such as "rude" and "leaked", or with a sign of 1 what was good."""
    words = frozenset(word for word, valence in word_valences().items() if valence * sign > 0)
    return words | frozenset(FAULT_WORDS.split()) if sign < 0 else words


def safe_words(clauses: pl.Series, capitals_mark_names: bool, are_people: Callable[[list[str]], Array]) -> Array:
    """Hashes of the words of these clauses that are no person's name. `are_people` judges the uncommon ones."""
    spelt = _words(clauses.str.replace_all("’", "'", literal=True).to_frame("text").with_row_index("clause"))
    is_inside = pl.col("clause") == pl.col("clause").shift()
    uses = (
        spelt.with_columns(is_inside.alias("inside"))
        .group_by(lower=pl.col("word").str.to_lowercase())
        .agg(
            capitalised=pl.col("word").str.contains(r"^\p{Lu}\p{Ll}").filter("inside").mean().fill_null(0),
            uses=pl.len(),
        )
    )
    uses = uses.filter(~pl.col("lower").is_in(people()), (pl.col("capitalised") <= 0.5) | (not capitals_mark_names))
    known = uses["lower"].is_in(common_words())
    titled = _words(clauses.str.to_lowercase().str.extract_all(TITLED_PERSON).list.join(" ").to_frame("text"))
    uses = uses.join(titled.group_by(lower="word").len("titled"), on="lower", how="left", maintain_order="left")
    is_untitled = pl.col("titled").fill_null(0) <= MOST_TITLED * pl.col("uses")
    others = uses.filter(~known, pl.col("uses") > 1, is_untitled)["lower"].sort()
    return np.sort(text_hashes(pl.concat([uses["lower"].filter(known), others.filter(~are_people(others.to_list()))])))


def quoted_clauses(clauses: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """The text of each clause, from its `review`, `start` and `stop`."""
    return texts.gather(clauses["review"]).str.slice(clauses["start"], clauses["stop"] - clauses["start"])


def tidied(clauses: pl.Series) -> pl.Series:
    """As a name: without the words that tie a clause to its neighbours, and with one capital."""
    text = bare(clauses).str.replace(OPENING, "").str.replace(CLOSING, "").str.replace_all(r"\bi\b", "I")
    return text.str.head(1).str.to_uppercase() + text.str.slice(1)


def quoted_names(clauses: pl.DataFrame, allowed: Array) -> dict[int, list[str]]:
    """By `group`, the names that its clauses offer, best first. Each clause has its `text`, `likeness` and `sentiment`.

    A group with no clause fit to quote is offered its commonest words. `allowed` are the hashes of `safe_words`.
    """
    clauses = clauses.with_columns(name=tidied(clauses["text"])).with_row_index("clause")
    words = _words(clauses.select("clause", "group", text=pl.col("name").str.to_lowercase().str.replace_all(THING, "")))
    words = words.unique(["clause", "word"]).with_columns(
        share=pl.len().over("group", "word") / pl.col("clause").n_unique().over("group"),
        recurs=pl.len().over("group", "word") > 1,
        telling=~pl.col("word").is_in(_function_words()) & ~pl.col("word").str.contains(JAPANESE_ENDING),
    )
    words = words.with_columns(safe=np.isin(text_hashes(words["word"]), allowed))
    shares = pl.col("share").filter("telling")
    weight = (shares - USUAL_SHARE).sum()
    judged = words.group_by("clause").agg(
        pl.col("safe").all(),
        words=pl.len(),
        weight=weight,
        telling=shares.len(),
        strays=(
            pl.col("telling") & ~pl.col("recurs") & ~pl.col("word").is_in(_opinion_words(-1) | _opinion_words(1))
        ).any(),
        negates=(pl.col("word").is_in(NEGATIONS) | pl.col("word").str.ends_with("n't")).any(),
        blames=pl.col("word").is_in(_opinion_words(-1)).any(),
        praises=pl.col("word").is_in(_opinion_words(1)).any(),
    )
    lower = pl.col("name").str.to_lowercase()
    usually_negated = pl.col("negates").mean().over("group") >= USUALLY_NEGATED
    names_lack = pl.col("praises") | lower.str.contains("enough")
    blames = pl.when("negates").then(usually_negated | names_lack).otherwise("blames")
    # "Not clean" stands alone, but "not her nurse" does not.
    is_fragment = lower.str.contains(FRAGMENT) | (lower.str.starts_with("not ") & ~names_lack)
    score = (
        pl.col("likeness")
        + 0.45 * pl.col("weight")
        + 0.25 * pl.col("sentiment").abs()
        + 0.2 * pl.when(pl.col("sentiment") > 0).then("praises").otherwise(blames)
        - 0.5 * (pl.col("name").str.len_chars() > LONGEST_NAME)
        - 0.15 * pl.col("strays")  # A plain word that no other clause uses tells one reviewer's story.
        - 0.06 * lower.str.contains(" and ")
        - 0.4 * is_fragment
        - 0.2 * (pl.col("negates") & ~blames)
        - 0.015 * (pl.col("words").cast(int) - IDEAL_WORDS).abs()
        - 0.1 * (pl.col("words") == 1)
        - 0.12 * lower.str.contains(VAGUE_PRONOUN)
    )
    quotable = (
        clauses.join(judged, on="clause")
        .with_columns(score=score)
        .filter(
            "safe",
            pl.col("telling") > 0,
            ~lower.str.contains(rf"[^\p{{L}}\p{{M}}' -]|{UNFINISHED}|{TITLE}|{TITLED_PERSON}"),
        )
    )
    ranked = (
        quotable.sort("score", "name", descending=True)
        .group_by("group")
        .agg(pl.col("name").unique(maintain_order=True))
    )
    commonest = (
        words.filter("safe", "telling", ~pl.col("word").is_in(frozenset().union(*function_words().values())))
        .filter(~pl.col("word").str.ends_with("n't"))
        .filter(pl.col("recurs") | ~pl.col("recurs").any().over("group"))
        .unique(["group", "word"])
        .sort("share", "word", descending=True)
    )
    listed = commonest.group_by("group").agg(pl.col("word").head(FALLBACK_WORDS))
    offers = {group: [", ".join(some).capitalize()] for group, some in listed.iter_rows()} | dict(ranked.iter_rows())
    return {
        group: [ABBREVIATION.sub(lambda found: found[0].upper(), name) for name in names]
        for group, names in offers.items()
    }


def _words(clauses: pl.DataFrame) -> pl.DataFrame:
    """One row for each `word` of each clause's `text`."""
    words = pl.col("text").str.extract_all(f"{JAPANESE_WORD}|{WORD}")
    return clauses.with_columns(word=words).drop("text").explode("word").drop_nulls("word")


@cache
def _function_words() -> frozenset[str]:
    return function_words()["english"] | NEGATIONS | VERDICT_WORDS
