"""Load a file of text: tell its encoding, and then whether it is JSON or delimited."""

import io
import re
from contextlib import suppress
from typing import IO

from ...core.errors import InputError
from ..sheet import Sheet
from .delimited import load_delimited
from .records import load_json
from .unpacking import FORMATS

_NOT_A_TABLE = f"The file is not a table. {FORMATS}"
_NAME_THE_ENCODING = "name its encoding with --encoding (encoding in the API), or save it as UTF-8"
_DETECTED_BYTES = 1 << 26
"""The most that chardet is given, since it holds its input in memory."""
_TEXT_BYTES = b"\t\n\r" + bytes(range(32, 256))


def load_text(sheet: Sheet, file: IO[bytes], wanted: str | None, encoding: str | None) -> None:
    if not encoding:
        encoding = _detected_encoding(_past_ascii(file))
        if not encoding:
            raise InputError(_NOT_A_TABLE)
        if not encoding.lower().startswith(("utf", "ascii")):
            sheet.notes.append(f"The file was read as {encoding}. If its letters look wrong, {_NAME_THE_ENCODING}.")
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8-sig" if encoding in ("utf-8", "ascii") else encoding, newline="")
    try:
        start = text.read(4096).lstrip()
        text.seek(0)
        if start.count("\0") > 8 or re.match(r"%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf", start, re.IGNORECASE):
            raise InputError(_NOT_A_TABLE)
        if re.match(r'(```|//|#|/\*).*\s+[\[{]\s*["{]', start):
            raise InputError("The JSON has a comment or a code fence above it. Remove that line.")
        if re.match(r'\{\s*["}]|\[\s*([\[{"\]]|null|$)', start):
            load_json(sheet, text, wanted)
        else:
            load_delimited(sheet, text)
    except UnicodeError as error:
        raise InputError(f"The file is not all {encoding} text: {_NAME_THE_ENCODING}. {FORMATS}") from error
    finally:
        text.detach()  # otherwise the wrapper would close the caller's file


def _detected_encoding(part: bytes) -> str | None:
    """None if the part is no text. Control characters may mean that, or UTF-16, or ISO 2022's escapes."""
    if part and not part.translate(None, _TEXT_BYTES):
        with suppress(UnicodeDecodeError):
            part.decode()
            return "utf-8"
    import chardet  # Slow to load, and most files are plainly UTF-8.

    return chardet.detect(part, max_bytes=_DETECTED_BYTES, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]


def _past_ascii(file: IO[bytes]) -> bytes:
    """The whole file if chardet can hold it, or else its first part with more than ASCII, which any code page fits."""
    part = file.read(_DETECTED_BYTES + 1)
    while len(part) > _DETECTED_BYTES and part.isascii() and b"\0" not in part:
        part = file.read(_DETECTED_BYTES + 1)
    return part
