"""What each Unicode character is to the tokeniser."""

import sys
import unicodedata
from functools import cache

import numpy as np

from ..core.arrays import Array
from ..kernels import tokenise as scan

_LISTED = 0x20000
"""Past this code point there are only ideographs, invisible tags and private characters."""

_CATEGORIES = {"L": scan.LETTER, "N": scan.DIGIT, "M": scan.ACCENT, "Z": scan.SPACE, "C": scan.SPACE}
_UNSPACED_BLOCKS = (
    (0x0E00, 0x0F00),  # Thai, Lao
    (0x1000, 0x10A0),  # Myanmar
    (0x1780, 0x1800),  # Khmer
    (0x3005, 0x3100),  # kana
    (0x3400, 0xA000),  # Han
    (0xF900, 0xFB00),
    (0xFF66, 0xFFA0),  # half-width kana
)
_EMOJI_BLOCKS = ((0x231A, 0x2400), (0x2600, 0x27C0), (0x2B00, 0x2B60), (0x1F000, 0x1FB00))
_MARKS = {
    scan.APOSTROPHE: "'’‘ʼ`´′＇‛ʹ\x92",
    scan.PERIOD: ".",
    scan.NEWLINE: "\n\r\v\f\x85\u2028\u2029",
    scan.FINAL: "!?…。．｡！？‼⁇⁈⁉؟۔।॥։።။។•",
    scan.COMMA: ",;，；、､،؛\u037e၊",
    scan.INVISIBLE: "\xad\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f🏻🏼🏽🏾🏿",
}


@cache
def character_tables() -> tuple[Array, Array]:
    """By code point: the character's kind and, for those that can be part of a word, its lower case."""
    characters = np.arange(_LISTED, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    category_letters = np.frombuffer("".join(map(unicodedata.category, characters)).encode(), np.uint8)[::2]
    kinds = np.full(sys.maxunicode + 1, scan.OTHER, np.uint8)
    for letter, kind in _CATEGORIES.items():
        kinds[:_LISTED][category_letters == ord(letter)] = kind
    for low, high in _UNSPACED_BLOCKS:
        block = kinds[low:high]
        block[(block == scan.LETTER) | (block == scan.ACCENT)] = scan.UNSPACED
    for low, high in _EMOJI_BLOCKS:
        kinds[low:high] = scan.EMOJI
    kinds[_LISTED:0x40000] = scan.UNSPACED
    for kind, marks in _MARKS.items():
        kinds[list(map(ord, marks))] = kind

    lower = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    for character in filter(str.isupper, characters):
        lower[ord(character)] = ord(character.lower()[0])
    lower[kinds == scan.APOSTROPHE] = ord("'")
    return kinds, lower


def is_unspaced(character: str) -> bool:
    """Whether the character's script is written without spaces between words."""
    return bool(character_tables()[0][ord(character)] == scan.UNSPACED)
