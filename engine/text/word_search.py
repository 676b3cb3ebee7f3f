"""Finds whole words in reviews, whatever their case, accents and style of quotes.

A search becomes regular expressions over the text as it was written, so nothing is copied and offsets hold. polars
runs them over all reviews, and Python's `re` over those that are shown, so they use only what both understand.
"""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from ..core.arrays import Array

ACCENTS = "\u0300-\u036f"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words, nor Korean before a particle."""
BLOCK_ROWS = 16_384
_SAME = str.maketrans("’‘ʼ`´øłđı‐‑–", "'''''oldi---")
_EDGE = rf"[\W_{UNSPACED}]"


@dataclass(frozen=True)
class Term:
    """A word or a phrase, as patterns."""

    before: str
    itself: str
    after: str
    in_ascii: str | None
    """A far quicker pattern for all three, which finds the same in a text of only ASCII. None if there is none."""


def terms_of(search: str) -> list[Term]:
    """Its words and "quoted phrases". One that ends in * matches any ending."""
    found = re.findall(r'"([^"]+)"|([^\s"]+)', _folded(re.sub("[“”„«»]", '"', search)))
    texts = (" ".join((phrase or word.strip(",.;!?'") or word).split()) for phrase, word in found)
    return [_term(text) for text in dict.fromkeys(texts) if text]


def rows_with(texts: pl.Series, rows: Array, terms: list[Term]) -> Array:
    """Those of the rows whose text has every term."""
    if not terms:
        return rows
    # polars searches one column on one thread.
    blocks = np.array_split(rows, len(rows) // BLOCK_ROWS + 1)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return np.concatenate(list(pool.map(lambda block: _block_with(texts, block, terms), blocks)))


def _block_with(texts: pl.Series, rows: Array, terms: list[Term]) -> Array:
    texts = texts.gather(rows)
    is_ascii, found = (texts.str.len_bytes() == texts.str.len_chars()).to_numpy(), np.ones(len(rows), bool)
    for term in terms:
        is_quick = is_ascii & (term.in_ascii is not None)
        for among, pattern in ((is_quick, term.in_ascii), (~is_quick, f"(?i){term.before}{term.itself}{term.after}")):
            if len(left := np.flatnonzero(found & among)):
                found[left] = texts.gather(left).str.contains(pattern or "").to_numpy()
    return np.asarray(rows[found])


def spans_in(text: str, terms: list[Term]) -> list[tuple[int, int]]:
    patterns = (f"(?i){term.before}({term.itself})(?={term.after})" for term in terms)
    return sorted(found.span(1) for pattern in patterns for found in re.finditer(pattern, text))


def _term(text: str) -> Term:
    stem = text.rstrip("*") or text
    letters = "".join(map(_any_spelling, re.findall("ss|.", stem)))
    before, after = (bool(re.match(_EDGE, letter)) for letter in (stem[0], stem[-1]))
    ending = rf"[^\W_{UNSPACED}]*" * (stem != text and not after)
    quick = _in_ascii(stem, has_ending=stem != text)
    return Term("" if before else f"(?:^|{_EDGE})", letters + ending, "" if after else f"(?:$|{_EDGE})", quick)


def _in_ascii(stem: str, has_ending: bool) -> str | None:
    """With no accents to allow for, the search can skip ahead to the first letters, which is ten times as fast."""
    if not re.fullmatch(r"[a-z0-9]([a-z0-9' -]*[a-z0-9])?", stem):
        return None
    letters = stem.replace(" ", r"\s+").replace("'", "['`]")
    return rf"(?i-u)(?:\b|_){letters}" + r"(?:\b|_)" * (not has_ending)


def _any_spelling(letter: str) -> str:
    if letter == " ":
        return r"\s+"
    if letter == "ss":
        return f"(?:{_any_spelling('s') * 2}|ß)"
    spellings = "|".join(map(pl.escape_regex, dict.fromkeys([letter, *_spellings().get(letter, [])])))
    return f"(?:{spellings})[{ACCENTS}]*"


def _folded(text: str) -> str:
    parted = unicodedata.normalize("NFKD", text.lower().translate(_SAME).replace("ß", "ss"))
    return unicodedata.normalize("NFC", re.sub(f"[{ACCENTS}]", "", parted))


@cache
def _spellings() -> dict[str, list[str]]:
    """By plain letter, the accented and the full-width or half-width letters that stand for it."""
    spellings: dict[str, list[str]] = {}
    for code in (*range(0x60, 0x530), *range(0x1E00, 0x2020), *range(0xFF00, 0xFFA0)):
        if (plain := _folded(chr(code))) != chr(code):
            spellings.setdefault(plain, []).append(chr(code))
    return spellings
