"""A row's text columns as one text: as the file has it, and as the customer wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from .. import cells, names
from ..report import Removal, RemovalExample
from ..sheet import Batch
from ..table import EXTRA
from .sides import heading_for
from .steps import REPLY, STEPS, TITLE_STEPS, Change, Step, apply_changes, clean, mend

EXAMPLES = 3
_CONTEXT, _SHOWN = 40, 200
_JOINED = pl.concat_str(pl.all(), separator="\n", ignore_nulls=True).fill_null("")


@dataclass(frozen=True)
class Texts:
    as_written: pl.Series
    """The columns joined as they are. Reviews are known by this, so a change to the cleaning makes no review new."""
    own_words: pl.Series
    changes: list[Change]


def read_texts(batch: Batch, columns: Sequence[str], captions: Mapping[str, str]) -> Texts:
    written, own, changes = [], [], []
    after_side = False
    for name in columns:
        written.append(cells.read_text(batch.cells.get_column(name), alone=len(columns) == 1))
        part, changed = clean(written[-1], _steps_for(name))
        changes += changed
        # An empty line ends a side, so there is none within one.
        if heading := heading_for(name) or heading_for(captions.get(name, "")):
            part, after_side = heading + part.str.replace_all(r"\n\s*\n", "\n"), True
        elif after_side:
            part = "\n" + part
        own.append(part)
    as_written = _join(written)
    if after_side:
        return Texts(as_written, _join(own).str.strip_chars_start(), changes)
    return Texts(as_written, _join(own) if changes else as_written, changes)


def _steps_for(column: str) -> Sequence[Step]:
    if names.is_reply(column):  # Such a column is read only if someone asks for it.
        return [step for step in STEPS if step.kind != REPLY]
    return TITLE_STEPS if names.TITLE.match(column) else STEPS


def _join(parts: list[pl.Series]) -> pl.Series:
    return pl.DataFrame({str(at): part for at, part in enumerate(parts)}).select(_JOINED).to_series()


def mend_labels(table: pl.DataFrame) -> pl.DataFrame:
    """A review table with its items, authors and other columns mended, where they were encoded twice."""
    labels = table.select("item", "author", f"^{EXTRA}.*$")
    return table.with_columns(apply_changes(column, changes) for column in labels if (changes := mend(column)))


def note_changes(removed: dict[str, Removal], changes: Sequence[Change], rows: pl.Series) -> None:
    """Add a batch's changes to a report's `removed`. `rows` are the batch's row numbers."""
    for kind in dict.fromkeys(change.kind for change in changes if len(change.positions)):
        same_kind = [change for change in changes if change.kind == kind]
        removal = removed.setdefault(kind, Removal())
        removal.rows += pl.concat([change.positions for change in same_kind]).n_unique()
        for change in same_kind:
            for at in range(min(EXAMPLES - len(removal.examples), len(change.positions))):
                removal.examples.append(_example(rows[change.positions[at]], change.before[at], change.after[at]))


def _example(row: int, before: str, after: str) -> RemovalExample:
    """Both texts, from a little before they first differ."""
    alike = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), len(after))
    start = max(alike - _CONTEXT, 0)
    before, after = (
        "…" * (start > 0) + text[start : start + _SHOWN] + "…" * (len(text) > start + _SHOWN)
        for text in (before, after)
    )
    return RemovalExample(row=row, before=before, after=after)
