"""Find the columns of a review's text, by name and by content. Where two readings are plausible, ask."""

import re

from ..core.errors import InputError
from . import names
from .choices import ask
from .cleaning.sides import DISLIKED, LIKED, heading_for
from .profile import Profile, are_identical, prefer


def _repeats(part: Profile, body: Profile) -> bool:
    """Whether the body already holds this column's text."""
    pairs = [(inner, outer) for inner, outer in zip(part.cells, body.cells, strict=True) if inner and outer]
    return len(pairs) >= 5 and all(inner[:200] in outer for inner, outer in pairs[:50])


def _begins_with(body: Profile, title: Profile) -> bool:
    pairs = [(whole, start) for whole, start in zip(body.cells, title.cells, strict=True) if whole and start][:50]
    return len(pairs) >= 3 and title.filled <= body.filled and all(whole.startswith(start) for whole, start in pairs)


def _plain(cell: str | None) -> str:
    return " ".join(re.findall(r"\w+", (cell or "").casefold()))


def _combines(whole: Profile, parts: list[Profile]) -> bool:
    """Whether a column only joins two or more of the parts, with at most some labels between them."""
    rows = [row for row in zip(whole.cells[:200], *(part.cells[:200] for part in parts), strict=True) if row[0]][:50]
    texts = [[_plain(cell) for cell in row] for row in rows]
    inside = [
        at
        for at in range(1, len(parts) + 1)
        if (held := [row[at] in row[0] for row in texts if row[at]]) and sum(held) >= 0.9 * len(held)
    ]
    if len(inside) < 2 or not any(sum(bool(row[at]) for at in inside) > 1 for row in texts):
        return False
    left = []
    for row in texts:
        rest = row[0]
        for part in sorted((row[at] for at in inside), key=len, reverse=True):
            rest = rest.replace(part, "", 1)
        left.append(" ".join(rest.split()))
    # A label comes again in other rows, and a reviewer's own words do not.
    return sum(bool(rest) and left.count(rest) == 1 for rest in left) <= 0.2 * len(left)


def _without_combined(columns: list[Profile]) -> list[Profile]:
    """Leave out a column that joins others. The parts say more, such as which words were under "disliked"."""
    roles = (names.TITLE, names.BODY, names.LOOSE_BODY, names.LIKED, names.DISLIKED)
    parts = [
        column for column in columns if column.filled and (any(map(column.match, roles)) or heading_for(column.name))
    ][:20]
    for whole in sorted((column for column in columns if column.is_prose), key=lambda column: -column.length)[:3]:
        shorter = [part for part in parts if part is not whole and not part.cells.equals(whole.cells)]
        if len(shorter) > 1 and _combines(whole, shorter):
            columns = [column for column in columns if column is not whole]
    return columns


def _find_sections(columns: list[Profile]) -> list[Profile]:
    """Answers that are nested under one key, such as `sections.Pay` and `sections.Colleagues`."""
    groups: dict[str, list[Profile]] = {}
    for column in columns:
        root, dot, key = column.name.partition(".")
        is_other = names.words(root) & (names.PERSON | names.THING) or column.words & (names.ID | {"url"})
        if dot and root.isidentifier() and key[:1].strip() and not is_other and not column.is_boilerplate:
            groups.setdefault(root, []).append(column)
    # A key that wraps the whole review, such as `attributes`, also holds its author and its item.
    found = [
        [column for column in group if column.is_prose or not column.filled or column.distinct == column.filled]
        for group in groups.values()
        if sum(column.is_prose for column in group) >= max(2, sum(column.filled > 0 for column in group) / 2)
        and not any(column.exactly(role) for column in group for role in (names.AUTHOR, names.ITEM))
    ]
    return max(found, key=len, default=[])


def names_the_item(title: Profile, body: Profile) -> bool:
    """Whether a column named "title" holds the place or product, which shows in its rarely changing between rows."""
    bare = title.words == {"title"} and title.filled > 0
    return bare and body.runs >= 8 and title.runs * 4 <= body.runs * title.filled / body.filled


def _find_sides(columns: list[Profile]) -> list[Profile]:
    """The columns of what was liked, then those of what was not. A name such as "best" needs its opposite beside it."""
    answers = [column for column in columns if not column.words & names.NOT_TEXT]
    named = [
        column
        for role in (names.LIKED, names.DISLIKED)
        for column in columns
        if column.exactly(role) or (column.match(role) and column in answers and column.is_prose)
    ]
    worded = [c for c in answers if heading_for(c.name) and (c.is_prose or (len(c.words) == 1 and c.distinct > 11))]
    found = list(dict.fromkeys(named + worded))
    if len(found) > len(set(named)) and {LIKED, DISLIKED} <= {heading_for(column.name) for column in found}:
        return sorted(found, key=lambda column: heading_for(column.name) == DISLIKED)
    return list(dict.fromkeys(named))


def _ask_if_boilerplate(bodies: list[Profile], columns: list[Profile]) -> None:
    """Ask if the text would be a sentence that the site fills in, while a nested field has words that vary."""
    nested = [c for c in columns if "." in c.name and not c.words & (names.NOT_TEXT | names.THING | names.PERSON)]
    if nested and bodies and all(body.is_boilerplate or body.distinct == 1 < body.filled / 3 for body in bodies):
        answers = [c.name for c in nested if c not in bodies and c.is_prose and c.distinct > 1 and not c.is_boilerplate]
        if answers:
            raise ask("text", "Which column holds the review's text?", [*answers, *(body.name for body in bodies)])


def find_text(columns: list[Profile]) -> list[Profile]:
    writing = _without_combined([column for column in columns if column.is_writing])
    filled = [column for column in writing if column.filled]
    parts = _find_sides(filled)
    titles = [column for column in filled if column.exactly(names.TITLE)]
    rest = [column for column in writing if column not in parts and column not in titles]
    titles = [title for title in titles if not title.is_verdict]
    has_body = any(column.filled and column.exactly(names.BODY) and not column.is_boilerplate for column in rest)
    bodies = [] if has_body else _find_sections(rest)
    bodies = bodies or _find_body(rest, needed=not parts, titled=bool(titles))
    _ask_if_boilerplate(bodies, rest)
    if bodies:
        parts = [part for part in parts if not _repeats(part, bodies[0])]
        titles = [title for title in titles if not _begins_with(bodies[0], title)]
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
        prose = prefer(prose, lambda column: not column.is_boilerplate)
        hinted = [column for column in prose if column.match(names.BODY) or column.match(names.LOOSE_BODY)]
        found = (
            prefer(loose, lambda column: column.is_prose, lambda column: "description" not in column.words) or hinted
        )
        if found and prose and all(column.is_boilerplate for column in found) and not prose[0].is_boilerplate:
            found, loose = hinted, []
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
        lambda column: not column.is_boilerplate,
        lambda column: column.name.count(".") <= min(c.name.count(".") for c in found),
    )
    if len(found) > 1 and not are_identical(found, lambda column: column.cells):
        found = prefer(found, lambda column: column.words == {"text"} and all(_repeats(c, column) for c in found))
        if len(found) > 1:
            raise ask("text", "Which column holds the review's text? Several can be joined.", [c.name for c in found])
    return found[:1]
