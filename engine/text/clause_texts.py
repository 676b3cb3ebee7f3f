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
_FACE_OR_NOTHING = rf"(?s)\x00(?:( ?(?:{'|'.join(FACES)})))?.*"


def clause_texts(texts: pl.Series, tokens: Tokens) -> pl.Series:
    """One text for each clause of `tokens`, with any face that follows it."""
    reviews = texts.cast(pl.String).fill_null("").str.replace_all("\x00", " ", literal=True).to_list()
    owners = tokens.clause_review.tolist()
    marked = [
        f"{reviews[owner][start:stop]}\x00{reviews[owner][stop : stop + _LONGEST_FACE]}"
        for owner, (start, stop) in zip(owners, tokens.clause_span.tolist(), strict=True)
    ]
    return plain(pl.Series(marked, dtype=pl.String).str.replace(_FACE_OR_NOTHING, "$1"))


def plain(texts: pl.Series) -> pl.Series:
    """As it is read for meaning: `bare`, and with words in place of faces, idioms and doctors' names."""
    for face, word in FACES.items():
        texts = texts.str.replace_all(face, word)
    texts = bare(texts.str.replace_all(NAMED_DOCTOR, "the doctor"))
    for idiom, meaning in IDIOMS.items():
        texts = texts.str.replace_all(idiom, meaning)
    return texts


def bare(texts: pl.Series) -> pl.Series:
    """Without the capitals, spacing and closing marks that leave a text's meaning as it is."""
    texts = texts.str.head(MOST_CHARACTERS).str.to_lowercase().str.replace_all("’", "'", literal=True)
    texts = texts.str.replace_all(r"\s+", " ").str.replace_all(r" ([,.!?]|n't\b|'(?:s|t|m|d|re|ve|ll)\b)", "$1")
    return texts.str.strip_chars(' .,;:!"“”()*-。，！、')
