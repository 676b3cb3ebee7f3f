"""What a spelling stands for: its words, and its part in splitting clauses and sentences."""

import re
import unicodedata
from string import ascii_lowercase

from ..kernels import tokenise as scan

_ROLE_WORDS = {
    scan.TITLE: "dr drs dra mr mrs ms mme mlle prof sr sra srta st ste mt vs approx",
    scan.ABBREVIATION: "etc eg ie am pm min mins hr hrs ft sq oz lb lbs ave blvd rd hwy apt appt dept inc jr incl esp",
    scan.INITIAL: " ".join(ascii_lowercase),
    scan.OPENER: "he she they we i it the this there my our his her very great would will",
    scan.DOMAIN: "com net org gov edu",
    scan.CONTRAST: """but however although though whereas except pero aunque mais cependant pourtant toutefois
        aber jedoch obwohl sondern però tuttavia porém contudo maar echter но однако""",
    scan.BINDS: "nothing anything everything even as",
    scan.NOT_TAIL: "n't nt t",
    scan.MARKUP: "br amp quot nbsp",
    scan.BREAK: "br",
    scan.NUMBER: """zero one two three four five six seven eight nine ten una dos tres cuatro cinco une deux trois
        quatre cinq ein zwei drei vier fünf due tre quattro cinque uma duas três quatro""",
    scan.TOP_SCORE: "5 10 100 five ten",
    scan.STAR: "star stars estrella estrellas étoile étoiles stern sterne stella stelle estrela estrelas ster sterren",
    scan.SCORE: "★ ☆ ⭐ 🌟 一星 二星 三星 四星 五星",
    scan.FILLER: """a and half out of i we i'd would give gave giving it this them rate rated rating score only solid
        overall so just from me de sur von su""",
}
_ROLES: dict[str, int] = {}
for _role, _words in _ROLE_WORDS.items():
    for _word in _words.split():
        _ROLES[_word] = _ROLES.get(_word, 0) | _role

_AUXILIARIES = "do does did is are was were has have had could would should must need might"
_STEMS = {verb: verb for verb in _AUXILIARIES.split()} | {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_BEFORE_TAIL = _STEMS | {f"{head}n": verb for head, verb in _STEMS.items()}
"""For the first half of a contraction that was split before "n't" or "t", the verb that it stands for."""
_REWRITTEN: dict[str, tuple[str, ...]] = {
    **{head + tail: (verb, "not") for head, verb in _STEMS.items() for tail in ("n't", "nt", "'nt", "not")},
    "cannot": ("can", "not"),
    "n't": ("not",),
    "a/c": ("ac",),
    "b/c": ("because",),
    "w/o": ("without",),
    "ive": ("i", "ve"),
    "thats": ("that", "s"),
    "theyre": ("they", "re"),
    "youre": ("you", "re"),
}
SPECIAL = frozenset({*_ROLES, *_BEFORE_TAIL, *_REWRITTEN})
"""Any other spelling of ASCII letters is one word, itself, with no role."""
_ENDING = re.compile(r"(.+)'(s|d|m|ll|re|ve)")
_ELISION = re.compile(r"([cdjlmnst]|qu|jusqu|lorsqu|un|all|dall|dell|nell|sull)'(.{2,}|[ayè])")
_NUMBER = re.compile(r"\d{1,3}([.,]\d)?")
_SCORE = re.compile(r"\d{1,3}([.,]\d)?(/(5|10|100)|stars?)")


def interpret(spelling: str) -> tuple[int, tuple[str, ...], str | None]:
    """A lower-case spelling's role bits, its one or two words, and the verb that it is before a detached "n't"."""
    if not spelling.isascii():
        spelling = unicodedata.normalize("NFKC", spelling).lower().replace(" ", "") or spelling
    role = _ROLES.get(spelling, 0)
    if _NUMBER.fullmatch(spelling):
        role |= scan.NUMBER
    elif _SCORE.fullmatch(spelling):
        role |= scan.SCORE
    return role, _words_of(spelling), _BEFORE_TAIL.get(spelling)


def _words_of(spelling: str) -> tuple[str, ...]:
    if spelling in _REWRITTEN:
        return _REWRITTEN[spelling]
    if "'" in spelling:
        if found := _ENDING.fullmatch(spelling):
            return found[1].replace("'", ""), found[2]
        if found := _ELISION.fullmatch(spelling):
            return "ne" if found[1] == "n" else found[1], found[2].replace("'", "")
        return (spelling.replace("'", ""),)
    if spelling[1:2] == "/" and spelling[2:3].isalpha():
        return spelling[0], spelling[2:]
    return (spelling,)
