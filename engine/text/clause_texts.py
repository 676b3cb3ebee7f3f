"""Each clause as a text of its own, in the plain form that is read for meaning."""

import numpy as np
import polars as pl

from .tokens import Tokens

MOST_CHARACTERS = 400
FACES = {r"[:;=]['’]?-?[(\[]+": " - disappointing ", r"[:;=]-?[)\]]+": " - lovely "}
"""The encoder makes little of a typed face, so it reads a word in its place."""
_LONGEST_FACE = 4
_FACE_OR_NOTHING = rf"(?s)\x00(?:( ?(?:{'|'.join(FACES)})))?.*"


def clause_texts(texts: pl.Series, tokens: Tokens) -> pl.Series:
    """One text for each clause of `tokens`, with any face that follows it."""
    reviews = texts.cast(pl.String).fill_null("").str.replace_all("\x00", " ", literal=True).to_list()
    owners = np.repeat(np.arange(len(tokens)), np.diff(tokens.review_clause_start)).tolist()
    marked = [
        f"{reviews[owner][start:stop]}\x00{reviews[owner][stop : stop + _LONGEST_FACE]}"
        for owner, (start, stop) in zip(owners, tokens.clause_span.tolist(), strict=True)
    ]
    return plain(pl.Series(marked, dtype=pl.String).str.replace(_FACE_OR_NOTHING, "$1"))


def plain(texts: pl.Series) -> pl.Series:
    """Without the capitals, spacing and closing marks that leave a text's meaning as it is."""
    texts = texts.str.head(MOST_CHARACTERS).str.to_lowercase().str.replace_all("’", "'", literal=True)
    for face, word in FACES.items():
        texts = texts.str.replace_all(face, word)
    texts = texts.str.replace_all(r"\s+", " ").str.replace_all(r" ([,.!?]|n't\b|'(?:s|t|m|d|re|ve|ll)\b)", "$1")
    return texts.str.strip_chars(' .,;:!"“”()*-。，！、')
