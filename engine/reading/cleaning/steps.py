"""The steps that clean a column of text, in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from . import habits, non_answers, replies

Edit = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Step:
    kind: str
    """What it takes out, as the import report names it."""
    cue: str
    """A pattern that is quick to look for, and that every text which needs the step has."""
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


def _habits(kind: str, rows: Sequence[habits.Habit], cue: str) -> Step:
    return Step(kind, cue, partial(_replace, rows))


def _mend(texts: pl.Series) -> pl.Series:
    from ftfy import fix_encoding

    return pl.Series([fix_encoding(text) for text in texts], dtype=pl.String)


_SECOND_BYTE = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
ENCODED_TWICE = Step(
    "text encoded twice",
    rf"[Â-ß]{_SECOND_BYTE}|[à-ð]{_SECOND_BYTE}{{2}}|[ÂÃ](?: |\z)|â€"
    rf"|вЂ|[РС][^\sа-яА-Я][РС]|‚Ä|√[^\s0-9]|[ĂĹ]{_SECOND_BYTE}",
    _mend,
)
REPLY, FURNITURE = "owner's reply", "page furniture"
REPEATED_RATING, NON_ANSWER = "rating in the title", "non-answer"
STEPS = (
    ENCODED_TWICE,
    _habits("markup", habits.MARKUP, habits.MARKUP_CUE),
    _habits(REPLY, replies.MARKED, replies.MARKER_CUE),
    _habits("Google's translation", habits.TRANSLATION, "Google"),
    Step(REPLY, replies.PHRASE_CUE, replies.without_unmarked),
    _habits(FURNITURE, habits.FURNITURE, habits.FURNITURE_CUE),
    _habits(REPEATED_RATING, habits.RATING_ABOVE, r"\A(?:Rated )?[0-5][.,つ]"),
)
TITLE_STEPS = (*STEPS, _habits(REPEATED_RATING, habits.RATING_IN_TITLE, r"(?i)\A[0-5★☆⭐]| stars?\z"))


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


def edits(texts: pl.Series, steps: Sequence[Step]) -> Iterator[Change]:
    """Most texts need no step, so one search for all the cues picks out those that may."""
    positions = texts.str.contains("|".join(f"(?:{step.cue})" for step in steps)).arg_true()
    texts = texts.gather(positions)
    for step in steps if len(positions) else ():
        rows = texts.str.contains(step.cue).arg_true()
        if not len(rows):
            continue
        before = texts.gather(rows)
        after = step.edit(before).str.strip_chars()
        if (differs := after != before).any():
            rows, after = rows.filter(differs), after.filter(differs)
            yield Change(step.kind, positions.gather(rows), before.filter(differs), after)
            texts.scatter(rows, after)
