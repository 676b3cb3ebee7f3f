"""Find the columns of the overall rating and the sub-ratings. Where two readings are plausible, ask."""

import polars as pl

from . import names
from .choices import NONE, ask
from .profile import Profile, are_identical, prefer


def _varies_by_review(column: Profile, item: Profile | None) -> bool:
    """False for a column such as a hotel's average rating, which is repeated beside each of its reviews."""
    if item is None or item.distinct * 2 > item.filled:
        return column.runs * 10 > column.filled
    return pl.DataFrame({"item": item.cells, "rating": column.cells}).drop_nulls().n_unique() > item.distinct


def find_rating(columns: list[Profile], item: Profile | None, notes: list[str]) -> Profile | None:
    def is_exact(column: Profile) -> bool:
        if not column.exactly(names.RATING) or column.ratings is not None:
            return column.exactly(names.RATING)
        worded = column.distinct <= 11 and column.length <= 4 and not column.words & ({"note"} | names.REVIEW)
        return worded or not column.is_writing

    exact = prefer(
        [column for column in columns if is_exact(column)],
        lambda column: column.ratings is not None,
        lambda column: _varies_by_review(column, item),
        lambda column: column.words & names.OVERALL,
    )
    if not any(column.words & names.REVIEW or len(column.words) == 1 for column in exact if column.words != {"rating"}):
        exact = prefer(exact, lambda column: column.words == {"rating"})
    rated = [c for c in columns if c.ratings is not None and (not c.words & names.NOT_RATING or len(c.words) > 4)]
    hinted = [c for c in rated if c.match(names.RATING) or c.match(names.LOOSE_RATING)]
    likely = [c for c in rated if c.looks_rated or (c in hinted and c.levels and c.levels[-1] <= 100)]
    if len(exact) == 1 and exact[0].filled >= 20 and not _varies_by_review(exact[0], item):
        exact += [c for c in likely if c in hinted and c not in exact and c.words & names.REVIEW]
    found = exact or prefer(
        likely,
        lambda column: len(column.levels) > 2 or column.looks_rated,
        lambda column: (column.words | names.words(column.caption)) & names.OVERALL,
        lambda column: column in hinted and not column.words & names.ASPECT,
    )
    if len(found) > 1 and not are_identical(found, lambda column: column.ratings):
        raise ask("rating", "Which column is the overall rating?", [*(column.name for column in found), NONE])
    if found and not exact:
        if found[0].words & names.ASPECT and len(found[0].words) <= 3 and not found[0].words & names.OVERALL:
            raise ask("rating", f"Is {found[0].name!r} the overall rating?", [found[0].name, NONE])
        notes.append(f"{found[0].name!r} was taken for the overall rating.")
    return found[0] if found else None


def find_subratings(columns: list[Profile], overall: Profile | None) -> list[Profile]:
    """Columns of ratings that are named as such, or that rise and fall with the overall rating."""

    def is_subrating(column: Profile) -> bool:
        if column.ratings is None or not column.levels or column.words & (names.NOT_RATING - {"price", "size"}):
            return False
        top = max(10, overall.levels[-1] if overall and overall.levels else 0)
        if (
            column.levels[-1] > top
            or column.levels[0] < 0
            or (column.exactly(names.RATING) and "value" not in column.words)
        ):
            return False
        if (
            column.words & (names.THING | names.PERSON | {"total", "sentiment"})
            and len(column.words) > 1
            and not column.words & names.ASPECT
        ):
            return False
        if (
            column.words
            and column.words <= names.ASPECT | {"for", "in", "and", "work", "life"}
            and column.levels[-1] >= 3
        ):
            return True
        if column.match(names.RATING) and column.levels[-1] > 1 and column.share(lambda cell: cell.isalpha()) < 0.5:
            return True
        if column.levels[-1] < 3 or overall is None or overall.ratings is None:
            return False
        pairs = pl.DataFrame({"part": column.ratings, "whole": overall.ratings}).drop_nulls().filter(pl.col("part") > 0)
        correlation = pairs.select(pl.corr("part", "whole").fill_nan(0)).item() or 0
        return bool(correlation > 0.25 and correlation * pairs.height**0.5 > 2.5)

    return [column for column in columns if is_subrating(column)]
