"""Each clause as a text of its own, in the plain form that is read for meaning."""

import polars as pl

from .tokens import Tokens

MOST_CHARACTERS = 400
FACES = {r"[:;=]['’]?-?[(\[]+": " - disappointing ", r"[:;=]-?[)\]]+": " - lovely "}
"""The encoder makes little of a typed face, so it reads a word in its place."""
_CANNOT = r"\b(?:could ?n[o']?t|can ?not|can'?t)"
_CANNOT_BE = rf"{_CANNOT} (?:possibly )?(?:have been|be) (?:any )?"
IDIOMS = {
    rf"{_CANNOT_BE}more\b": "was extremely",
    rf"{_CANNOT_BE}(better|worse|(?:nic|kind|clean|quiet|\w+i)er)\b": "was much $1",
    rf"{_CANNOT} (?:have )?(?:ask|wish|hop)(?:e|ed)? for (?:an? |any )?(?:more|better|nicer)\b": "had really good",
    rf"{_CANNOT} (?:have )?(?:do|done) enough\b": "did so much",
    rf"{_CANNOT} (recommend|praise|thank|speak|say)\b(.{{0,40}}?) (?:enough|more highly|more$)": "warmly $1$2",
    r"^kindly\b": "you need to",
    r"\b(pet|dog|cat|kid|child|family|wheelchair)[ -]friendly\b": "good for your $1",
}
"""The encoder takes these at their word, so it reads what they mean."""
NAMED_DOCTOR = r"\b(?i:dr)\b\.? ?\p{Lu}[\p{L}-]*"
_LONGEST_FACE = 4
_LEADING_FACE = rf"^ ?(?:{'|'.join(FACES)})"


def clause_texts(texts: pl.Series, tokens: Tokens) -> pl.Series:
    """One text for each clause of `tokens`, with any face that follows it."""
    reviews = texts.cast(pl.String).fill_null("").str.replace_all("\x00", " ", literal=True).to_list()
    owners = [reviews[owner] for owner in tokens.clause_review.tolist()]
    places = list(zip(owners, *tokens.clause_span.T.tolist(), strict=True))
    clauses = pl.Series([review[start:stop] for review, start, stop in places], dtype=pl.String)
    after = pl.Series([review[stop : stop + _LONGEST_FACE] for review, _, stop in places], dtype=pl.String)
    return plain(clauses + after.str.extract(_LEADING_FACE, 0).fill_null(""))


def plain(texts: pl.Series) -> pl.Series:
    """As it is read for meaning: `bare`, and with words in place of faces, idioms and doctors' names."""
    return _replaced(bare(_replaced(texts, FACES | {NAMED_DOCTOR: "the doctor"})), IDIOMS)


def _replaced(texts: pl.Series, replacements: dict[str, str]) -> pl.Series:
    """Few texts match any of the patterns, so one search picks those out first."""
    rows = texts.str.contains("|".join(replacements)).arg_true()
    if rows.is_empty():
        return texts
    changed = texts.gather(rows)
    for pattern, replacement in replacements.items():
        changed = changed.str.replace_all(pattern, replacement)
    return texts.clone().scatter(rows, changed)


def bare(texts: pl.Series) -> pl.Series:
    """Without the capitals, spacing and closing marks that leave a text's meaning as it is."""
    texts = texts.str.head(MOST_CHARACTERS).str.to_lowercase().str.replace_all("’", "'", literal=True)
    texts = texts.str.replace_all(r"\s\s+|[\s&&[^ ]]", " ")  # Passing over single spaces saves most of the time.
    texts = texts.str.replace_all(r" ([,.!?]|n't\b|'(?:s|t|m|d|re|ve|ll)\b)", "$1")
    return texts.str.strip_chars(' .,;:!"“”()*-。，！、')
