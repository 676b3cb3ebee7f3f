"""UTF-8 bytes to interned words, and words to clauses and sentences."""

import numpy as np

from ..core.arrays import Array
from .compiler import inline, kernel

# Kinds of character. The first four begin a word.
LETTER, DIGIT, UNSPACED, EMOJI, ACCENT, INVISIBLE, APOSTROPHE, SPACE, NEWLINE, PERIOD, FINAL, COMMA, OTHER = range(13)

# What stands before a word, as bits. A typed face counts as a dash.
SPACED, DOT, END, PAUSE, TAG, CAPITAL, DASH = (1 << bit for bit in range(7))

# What a word can mean for the splitting, as bits.
TITLE, ABBREVIATION, INITIAL, OPENER, DOMAIN, CONTRAST, BINDS, NOT_TAIL, MARKUP, BREAK = (1 << n for n in range(10))
NUMBER, TOP_SCORE, STAR, SCORE, FILLER = (1 << n for n in range(10, 15))

# Columns of a spelling's row: its bits, its one or two words, and its word when "n't" follows. -1 is none.
ROLE, FIRST, SECOND, STEM = range(4)


@inline
def _decode(data: Array, at: int) -> tuple[int, int]:
    """The code point at a byte, and the byte after it."""
    lead = int(data[np.uintp(at)])
    if lead < 0x80:
        return np.int64(lead), at + 1  # type: ignore[return-value]
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = np.int64(lead & (0x7F >> size))
    for offset in range(1, size):
        point = point << 6 | np.int64(data[at + offset] & 0x3F)
    return point, at + size  # type: ignore[return-value]


@inline
def _kind_at(data: Array, at: int, end: int, kinds: Array) -> int:
    return kinds[_decode(data, at)[0]] if at < end else SPACE


@inline
def _is_dash_or_face(point: int, data: Array, after: int, end: int, kinds: Array) -> bool:
    """A long dash, a hyphen before a space, or the colon of ":(", ":)" or ":-)"."""
    if point == 45:
        return _kind_at(data, after, end, kinds) == SPACE
    return point in (0x2013, 0x2014) or (point == 58 and after < end and data[after] in (40, 41, 45))


@kernel
def scan_words(
    data: Array,
    text_start: Array,
    kinds: Array,
    lower: Array,
    salt: int,
    slots: Array,
    keys: Array,
    letters: Array,
    spelling_start: Array,
    spellings: Array,
    gaps: Array,
    spans: Array,
    word_start: Array,
) -> tuple[int, int]:
    """Find the words of as many texts as the hash table `slots` is sure to have room for.

    Distinct spellings go to `letters` as code points, each followed by a space. Each word gets its spelling's
    number, the bits of the gap before it and its character span with any attached punctuation. Returns the
    numbers of texts and of distinct spellings.
    """
    mask = len(slots) - 1
    count = distinct = 0
    spelling_start[0] = word_start[0] = 0
    for text in range(len(text_start) - 1):
        at, end = text_start[text], text_start[text + 1]
        if 2 * distinct + end - at >= len(slots):
            return text, distinct
        character = opening = 0
        gap, attached, in_run = END, False, False
        while at < end:
            if data[np.uintp(at)] == 32:
                at, character, opening = at + 1, character + 1, character + 1
                gap, attached, in_run = gap | SPACED, False, False
                continue
            point, after = _decode(data, at)
            kind = kinds[np.uintp(point)]
            if kind > EMOJI:
                at, character, in_run = after, character + 1, False
                if kind == PERIOD:
                    gap |= END if gap & DOT else DOT
                elif kind in (FINAL, NEWLINE):
                    gap |= END
                elif kind == COMMA:
                    gap |= PAUSE
                elif _is_dash_or_face(point, data, after, end, kinds):
                    gap |= DASH
                elif point == 60 or point == 38:  # "<" and "&" may open markup
                    gap, attached = gap | TAG, False
                elif point == 62:
                    attached, opening = False, character
                if kind in (SPACE, NEWLINE):
                    gap, attached, opening = gap | SPACED, False, character
                elif attached:
                    spans[count - 1, 1] = opening = character
                continue

            first = last = spelling_start[distinct]
            gap |= CAPITAL * (lower[np.uintp(point)] != point)
            # Most words are a few ASCII letters. At five bits a letter, such a word is its own key.
            key = np.int64(0)
            while at < end and np.uint8((data[np.uintp(at)] | 32) - 97) < 26:
                letters[np.uintp(last)] = data[np.uintp(at)] | 32
                key = key << 5 | data[np.uintp(at)] & 31
                at, last = at + 1, last + 1
            plain = last
            if last == first:
                letters[last] = lower[point]
                at, last = after, last + 1
            stop = character = character + last - first
            if kind == UNSPACED:
                # Overlapping pairs of characters stand in for words. A character on its own stands for itself.
                if _kind_at(data, at, end, kinds) == UNSPACED:
                    letters[last] = _decode(data, at)[0]
                    last, stop, in_run = last + 1, stop + 1, True
                elif in_run:
                    opening, in_run = character, False
                    continue
            elif kind != EMOJI:
                while at < end and data[np.uintp(at)] != 32:
                    point, after = _decode(data, at)
                    previous, kind = kind, kinds[np.uintp(point)]
                    if kind > DIGIT and kind != ACCENT and kind != INVISIBLE:
                        following = _kind_at(data, after, end, kinds)
                        # ",", ".", "/" and ":" stay inside a number, and "/" inside "a/c".
                        number = previous == DIGIT and following == DIGIT and point in (44, 46, 47, 58)
                        joined = following == LETTER and (kind == APOSTROPHE or (point == 47 and last == first + 1))
                        if not (number or joined):
                            break
                    if kind != INVISIBLE:
                        letters[np.uintp(last)] = lower[np.uintp(point)]
                        last += 1
                    at, character = after, character + 1
                stop = character

            if last != plain or last - first > 12:
                for place in range(first, last):
                    key = (key ^ key >> 29 ^ letters[place]) * salt
                key |= -1 << 63  # a negative key is only a hash
            slot = (key ^ key >> 31) * salt >> 32 & mask
            while True:
                known = slots[np.uintp(slot)] - 1
                if known < 0:
                    known, distinct = distinct, distinct + 1
                    slots[slot], letters[last], spelling_start[distinct] = distinct, 32, last + 1
                    keys[known] = key
                    break
                if keys[np.uintp(known)] == key:
                    if key >= 0:
                        break
                    place, other = first, spelling_start[known]
                    while place < last and letters[place] == letters[other]:
                        place, other = place + 1, other + 1
                    if place == last and letters[other] == 32:
                        break
                slot = (slot + 1) & mask
            row = np.uintp(count)
            spellings[row], gaps[row], spans[row, 0], spans[row, 1] = known, gap, opening, stop
            count, gap, attached, opening = count + 1, 0, True, character
        word_start[text + 1] = count
    return len(text_start) - 1, distinct


@inline
def _dot_ends_sentence(before: int, role: int, gap: int) -> bool:
    """Whether a full stop between words of these roles ends a sentence."""
    if not gap & SPACED and (role & DOMAIN or before & role & INITIAL):
        return False
    if before & (TITLE | INITIAL):
        return gap & CAPITAL != 0 and role & OPENER != 0
    return gap & CAPITAL != 0 or not before & ABBREVIATION


@kernel
def split_clauses(
    spellings: Array,
    gaps: Array,
    spans: Array,
    word_start: Array,
    rows: Array,
    not_word: int,
    words: Array,
    clause_start: Array,
    clause_span: Array,
    after_mark: Array,
    sentence_start: Array,
    review_start: Array,
) -> None:
    """Group scanned words into clauses and sentences, and leave out the clauses that only state a rating."""
    count = clauses = sentences = 0
    clause_start[0] = sentence_start[0] = review_start[0] = 0
    for review in range(len(word_start) - 1):
        at, end = word_start[review], word_start[review + 1]
        before = gap = numbers = 0
        only_rating, states_rating = True, False
        while at <= end:
            role = spelling = 0
            if at == end:
                gap = END
            else:
                spelling = spellings[at]
                role = rows[spelling, ROLE]
                gap |= gaps[at]
                if role & MARKUP and gap & TAG:
                    gap = (gap & END | (END if role & BREAK else 0)) | SPACED
                    at += 1
                    if at < end:
                        gaps[at] &= ~PAUSE  # an entity's own semicolon
                    continue
                if gap & DOT and _dot_ends_sentence(before, role, gap):
                    gap |= END
            turns = role & CONTRAST != 0 and not before & BINDS and at + 1 < end and not gaps[at + 1] & (DOT | END)
            if gap & (END | PAUSE) or turns:
                if only_rating and states_rating:
                    count = clause_start[clauses]
                elif count > clause_start[clauses]:
                    clauses += 1
                    clause_start[clauses] = count
                if gap & END and clauses > sentence_start[sentences]:
                    sentences += 1
                    sentence_start[sentences] = clauses
                if at == end:
                    break
                only_rating, states_rating, numbers = True, False, 0
                clause_span[clauses, 0] = spans[at, 0]
                after_mark[clauses] = gap & (END | PAUSE) != 0 or clauses == sentence_start[sentences]
            if only_rating:
                only_rating = role & (NUMBER | STAR | SCORE | FILLER) != 0
                out_of = role & TOP_SCORE != 0 and before & FILLER != 0
                states_rating |= role & SCORE != 0 or (numbers > 0 and (role & STAR != 0 or out_of))
                numbers += role & NUMBER != 0
            first, second, stem = rows[spelling, FIRST], rows[spelling, SECOND], rows[spelling, STEM]
            if stem >= 0 and at + 1 < end and gaps[at + 1] & ~(CAPITAL | DASH) == SPACED:  # noqa: SIM102
                if rows[spellings[at + 1], ROLE] & NOT_TAIL:
                    first, second, at = stem, not_word, at + 1
            words[count], words[count + 1] = first, second
            count += 1 + (second >= 0)
            clause_span[clauses, 1] = spans[at, 1]
            before, gap, at = role, 0, at + 1
        review_start[review + 1] = sentences
