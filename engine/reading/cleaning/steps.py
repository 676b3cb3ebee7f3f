"""The steps that clean a column of text, in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from . import habits, non_answers, replies

Edit = Callable[[pl.Series], pl.Series]
_NEVER = r"\z."


@dataclass(frozen=True)
class Step:
    kind: str
    """What it takes out, as the import report names it."""
    hints: Sequence[str]
    """Only a text with one of these phrases is edited. One that begins with a small letter matches at the start of a
    word, in any case. Any other matches anywhere, as it is spelt."""
    edit: Edit


@dataclass(frozen=True)
class Change:
    kind: str
    positions: pl.Series
    before: pl.Series
    after: pl.Series


def _replace(rows: Sequence[habits.Habit], texts: pl.Series) -> pl.Series:
    for habit in rows:
        texts = texts.str.replace_all(habit.pattern, habit.replacement)
    return texts


def _habits(kind: str, hints: Sequence[str], rows: Sequence[habits.Habit]) -> Step:
    return Step(kind, hints, partial(_replace, rows))


_SECOND_BYTE = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
GARBLED = rf"[Â-ßĂĹ]{_SECOND_BYTE}|[à-ð]{_SECOND_BYTE}{{2}}|[ÂÃ](?: |\z)|â€|вЂ|[РС][^\sа-яА-Я][РС]|‚Ä|√[^\s0-9]|„[ÅÇÉ]"
"""What UTF-8 looks like after being read in a code page of Windows or of the Mac."""


def _mend(texts: pl.Series) -> pl.Series:
    rows = texts.str.contains(GARBLED).arg_true()
    if not len(rows):
        return texts
    from ftfy import fix_encoding

    return texts.clone().scatter(rows, [fix_encoding(text) for text in texts.gather(rows)])


ENCODED_TWICE = Step("text encoded twice", [*map(chr, range(0xC2, 0xE9)), *"ëìíðĂĹРСЂ√"], _mend)
REPLY, REPEATED_RATING, NON_ANSWER = "owner's reply", "rating in the title", "non-answer"
STEPS = (
    ENCODED_TWICE,
    _habits("markup", habits.MARKUP_HINTS, habits.MARKUP),
    _habits(REPLY, replies.MARKER_HINTS, replies.MARKED),
    _habits("Google's translation", ["Google"], habits.TRANSLATION),
    Step(REPLY, replies.PHRASE_HINTS, replies.without_unmarked),
    _habits("page furniture", habits.FURNITURE_HINTS, habits.FURNITURE),
    _habits(REPEATED_RATING, habits.RATING_ABOVE_HINTS, habits.RATING_ABOVE),
)
TITLE_STEPS = (*STEPS, _habits(REPEATED_RATING, habits.RATING_IN_TITLE_HINTS, habits.RATING_IN_TITLE))


def clean(texts: pl.Series, steps: Sequence[Step] = STEPS) -> tuple[pl.Series, list[Change]]:
    """The texts without what the steps take out, and what each step changed. A text with nothing left is null."""
    changes = list(edits(texts, steps))
    texts = apply_changes(texts, changes)
    short = (texts.str.len_bytes() <= non_answers.LONGEST).arg_true()
    empty = short.filter(texts.gather(short).str.contains(non_answers.NON_ANSWER)) if len(short) else short
    if len(empty):
        said = empty.filter(texts.gather(empty) != "")
        changes.append(Change(NON_ANSWER, said, texts.gather(said), texts.gather(said).str.head(0)))
        texts = texts.clone().scatter(empty, None)
    return texts, changes


def apply_changes(texts: pl.Series, changes: Sequence[Change]) -> pl.Series:
    for change in changes:
        texts = texts.clone().scatter(change.positions, change.after)
    return texts


def _hinted(texts: pl.Series, hints: Sequence[str]) -> pl.Series:
    """The positions of the texts with a hint. Two small searches are several times quicker than one large one."""
    text = pl.col("text")
    plain = text.str.contains(_any_of([hint for hint in hints if hint.isascii()]))
    accented = pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)
    other = accented.str.contains(_any_of([hint for hint in hints if not hint.isascii()]))
    return texts.to_frame("text").select((plain | other).arg_true()).to_series()


def _any_of(hints: Sequence[str]) -> str:
    words = [hint for hint in hints if "a" <= hint[0] <= "z"]
    exact = [pl.escape_regex(hint) for hint in hints if hint not in words]
    starts = [rf"(?i-u:\b(?:{'|'.join(map(pl.escape_regex, words))}))"] if words else []
    return "|".join(starts + exact) or _NEVER


def edits(texts: pl.Series, steps: Sequence[Step]) -> Iterator[Change]:
    """Most texts need no step, so one search for all their hints picks out those that may."""
    positions = _hinted(texts, [hint for step in steps for hint in step.hints])
    texts = texts.gather(positions)
    for step in steps if len(positions) else ():
        rows = _hinted(texts, step.hints)
        if not len(rows):
            continue
        before = texts.gather(rows)
        after = step.edit(before).str.strip_chars()
        if (differs := after != before).any():
            rows, after = rows.filter(differs), after.filter(differs)
            yield Change(step.kind, positions.gather(rows), before.filter(differs), after)
            texts.scatter(rows, after)
