"""The steps that clean a column of text, in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from ..cells import beyond_ascii
from . import habits, marked_replies, non_answers, unmarked_replies

Edit = Callable[[pl.Series], pl.Series]
_HINTS_AT_ONCE = 100
"""Up to this many phrases, polars searches with an automaton that is four times as fast."""


@dataclass(frozen=True)
class Step:
    kind: str
    """What it takes out, as the import report names it."""
    hints: Sequence[str]
    """Only a text with one of these phrases is edited. ASCII letters match in either case, and others as spelt."""
    edit: Edit


@dataclass(frozen=True)
class Change:
    kind: str
    positions: pl.Series
    before: pl.Series
    after: pl.Series


def _habits(kind: str, hints: Sequence[str], rows: Sequence[habits.Habit]) -> Step:
    return Step(kind, hints, partial(habits.replace, rows))


_SECOND_BYTE = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED = rf"[Â-ßĂĹ]{_SECOND_BYTE}|[à-ð]{_SECOND_BYTE}{{2}}|[ÂÃ](?: |\z)|â€|вЂ|[РС][^\sа-яА-Я][РС]|‚Ä|√[^\s0-9]|„[ÅÇÉ]"
"""What UTF-8 looks like after being read in a code page of Windows or of the Mac."""


def mend(texts: pl.Series) -> list[Change]:
    """The change, if there is one, that mends the texts which were encoded twice."""
    rows = beyond_ascii(texts)
    rows = rows.filter(texts.gather(rows).str.contains(_GARBLED)) if len(rows) else rows
    if not len(rows):
        return []
    from ftfy import fix_encoding

    before = texts.gather(rows)
    after = pl.Series([fix_encoding(text).strip() for text in before])
    differs = after != before
    return [Change("text encoded twice", *(part.filter(differs) for part in (rows, before, after)))] * differs.any()


REPLY, REPEATED_RATING, NON_ANSWER = "owner's reply", "rating in the title", "non-answer"
STEPS = (
    _habits("markup", habits.MARKUP_HINTS, habits.MARKUP),
    Step(REPLY, marked_replies.MARKER_HINTS, marked_replies.without_marked),
    _habits("Google's translation", ["Google"], habits.TRANSLATION),
    Step(REPLY, unmarked_replies.PHRASE_HINTS, unmarked_replies.without_unmarked),
    _habits("page furniture", habits.CUT_SHORT_HINTS, habits.CUT_SHORT),
    _habits("page furniture", habits.FURNITURE_HINTS, habits.FURNITURE),
    _habits(REPEATED_RATING, habits.RATING_ABOVE_HINTS, habits.RATING_ABOVE),
)
TITLE_STEPS = (*STEPS, _habits(REPEATED_RATING, habits.RATING_IN_TITLE_HINTS, habits.RATING_IN_TITLE))


def clean(texts: pl.Series, steps: Sequence[Step] = STEPS) -> tuple[pl.Series, list[Change]]:
    """The texts without what the steps take out, and what each step changed. A text with nothing left is null."""
    if not texts.count():
        return texts, []
    changes = mend(texts)
    changes += _edits(apply_changes(texts, changes), steps)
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


def _find_hints(texts: pl.Series, steps: Sequence[Step]) -> dict[str, list[int]]:
    """The positions of the texts that have each hint, by the hint in lower case."""
    hints = dict.fromkeys(hint for step in steps for hint in step.hints)
    table = texts.to_frame("hint").with_row_index("row")
    searches = (
        (table, [hint for hint in hints if hint.isascii()]),
        (table[beyond_ascii(texts)], [hint for hint in hints if not hint.isascii()]),
    )
    hint = pl.col("hint")
    search = partial(hint.str.extract_many, ascii_case_insensitive=True, overlapping=True)
    found = (
        rows.lazy().with_columns(search(some[at : at + _HINTS_AT_ONCE])).filter(hint.list.len() > 0)
        for rows, some in searches
        for at in range(0, len(some), _HINTS_AT_ONCE)
    )
    by_hint = pl.concat(found).explode("hint").group_by(hint.str.to_lowercase()).agg("row")
    return dict(by_hint.collect(engine="in-memory").iter_rows())


def _edits(texts: pl.Series, steps: Sequence[Step]) -> Iterator[Change]:
    rows_with = _find_hints(texts, steps)
    texts = texts.clone()
    for step in steps:
        if not (hinted := {row for hint in step.hints for row in rows_with.get(hint.lower(), ())}):
            continue
        rows = pl.Series(sorted(hinted), dtype=pl.UInt32)
        before = texts.gather(rows)
        after = step.edit(before).str.strip_chars()
        changed = pl.DataFrame({"rows": rows, "before": before, "after": after}).filter(after != before)
        if changed.height:
            yield Change(step.kind, *changed)
            texts.scatter(changed["rows"], changed["after"])
