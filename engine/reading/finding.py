"""Find the text and the rating, by name and by content. Where two readings are plausible, ask."""

from collections.abc import Callable

import polars as pl

from ..core.errors import InputError
from . import names
from .choices import NONE, ask
from .profile import Profile


def prefer(columns: list[Profile], *tests: Callable[[Profile], object]) -> list[Profile]:
    """Narrow the columns by each test in turn, unless none would be left."""
    for test in tests:
        if len(columns) > 1:
            columns = [column for column in columns if test(column)] or columns
    return columns


def _same(columns: list[Profile], cells: Callable[[Profile], pl.Series | None]) -> bool:
    first = cells(columns[0])
    return first is not None and all((other := cells(c)) is not None and first.equals(other) for c in columns[1:])


def _repeats(part: Profile, body: Profile) -> bool:
    """Whether the body already holds this column's text."""
    pairs = [(inner, outer) for inner, outer in zip(part.cells, body.cells, strict=True) if inner and outer]
    return len(pairs) >= 5 and all(inner[:200] in outer for inner, outer in pairs[:50])


def names_the_item(title: Profile, body: Profile) -> bool:
    """Whether a column named "title" holds the place or product, which shows in its rarely changing between rows."""
    bare = title.words == {"title"} and title.filled > 0
    return bare and body.runs >= 8 and title.runs * 4 <= body.runs * title.filled / body.filled


def find_text(columns: list[Profile]) -> list[Profile]:
    writing = [column for column in columns if column.is_writing]
    filled = [column for column in writing if column.filled]
    parts = [
        column
        for role in (names.LIKED, names.DISLIKED)
        for column in filled
        if column.exactly(role) or (column.match(role) and column.is_prose and not column.words & names.NOT_TEXT)
    ]
    parts = list(dict.fromkeys(parts))
    titles = [column for column in filled if column.exactly(names.TITLE)]
    rest = [column for column in writing if column not in parts and column not in titles]
    bodies = _find_body(rest, needed=not parts, titled=bool(titles))
    if bodies:
        parts = [part for part in parts if not _repeats(part, bodies[0])]
    if bodies or parts:
        titles = [title for title in titles if not names_the_item(title, (bodies or parts)[0])]
    if found := prefer(titles, lambda title: title.words & names.REVIEW) + bodies + parts:
        return found
    if named := [column for column in columns if column.exactly(names.BODY)]:
        return named[:1]
    if not filled:
        listed = ", ".join(repr(column.name) for column in columns[:20]) or "none"
        raise InputError(
            f"No column holds review text. The columns are: {listed}. Name one with --text, or export the text too."
        )
    raise ask("text", "Which column holds the review's text?", [column.name for column in filled])


def _find_body(columns: list[Profile], needed: bool, titled: bool) -> list[Profile]:
    exact = [column for column in columns if column.exactly(names.BODY)]
    found = [column for column in exact if column.filled]
    # A column named "response" is usually the company's reply. It is taken last, as a survey's answer.
    own = [column for column in columns if column.filled and not column.words & names.RESPONSE]
    loose = [column for column in own if column.exactly(names.LOOSE_BODY) and (column.is_prose or needed)]
    if not found and not needed:
        return loose[:1] if len(loose) == 1 and "description" not in loose[0].words else []
    if not found:
        prose = [column for column in own if column.is_prose and not column.words & (names.NOT_TEXT | names.THING)]
        hinted = [column for column in prose if column.match(names.BODY) or column.match(names.LOOSE_BODY)]
        found = (
            prefer(loose, lambda column: column.is_prose, lambda column: "description" not in column.words) or hinted
        )
        if loose and prose and not any(column.is_prose for column in loose):
            found = loose + prose
        if not found and not exact:
            longest = max((column.length for column in prose), default=0)
            found = [column for column in prose if column.length * 2.5 > longest]
    if not found and not exact and not titled:
        unnamed = [c for c in columns if c.filled and c.ratings is None and c.state_share < 0.5]
        found = [
            c
            for c in unnamed
            if c.exactly(names.LOOSE_BODY) or not (names.is_known(c.name) or c.words & names.NOT_TEXT)
        ]
    found = prefer(
        found,
        lambda column: column.is_prose,
        lambda column: column.name.count(".") <= min(c.name.count(".") for c in found),
    )
    if len(found) > 1 and not _same(found, lambda column: column.cells):
        found = prefer(found, lambda column: column.words == {"text"} and all(_repeats(c, column) for c in found))
        if len(found) > 1:
            raise ask("text", "Which column holds the review's text? Several can be joined.", [c.name for c in found])
    return found[:1]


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
    if len(found) > 1 and not _same(found, lambda column: column.ratings):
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
