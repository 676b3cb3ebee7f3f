"""The language of each review, as Compact Language Detector 2 tells it."""

import polars as pl
import pycld2

CHARACTERS_READ = 600
BATCH_TEXTS = 50_000

_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}
"""Where the detector's code is not that of ISO 639-1."""
_DETECTED = {name: _ISO_CODES.get(code, code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
_CODES = {name: code for name, code in _DETECTED.items() if len(code) == 2}
LANGUAGE_NAMES = {code: name.replace("_", " ").title() for name, code in _CODES.items()}
LANGUAGE_NAMES |= {"zh": "Chinese", "nn": "Norwegian Nynorsk"}


def detect_languages(texts: pl.Series) -> pl.Series:
    """Each text's ISO 639-1 code, from that text alone. Null where it is too short or too mixed to tell."""
    languages = pl.Series("language", [], pl.String)
    for at in range(0, len(texts), BATCH_TEXTS):
        openings = texts[at : at + BATCH_TEXTS].cast(pl.String).fill_null("").str.head(CHARACTERS_READ)
        # The detector refuses control characters and code points that are not characters.
        openings = openings.str.replace_all(r"[\p{Cc}\p{Noncharacter_Code_Point}]", " ")
        languages.append(pl.Series([_language(text) for text in openings.to_list()], dtype=pl.String))
    return languages.rechunk()


def with_languages(table: pl.DataFrame) -> pl.DataFrame:
    """A review table with the column `language`, which is detected unless it is there."""
    return table if "language" in table.columns else table.with_columns(detect_languages(table["text"]))


def _language(text: str) -> str | None:
    reliable, _, languages = pycld2.detect(text, isPlainText=True)
    return _CODES.get(languages[0][0]) if reliable else None
