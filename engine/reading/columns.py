"""Give each of a file's columns its role: the one a user chose, or else the one found for it."""

import re

import polars as pl

from ..core.errors import InputError
from . import names
from .cells import are_row_numbers, without_placeholders
from .choices import NONE, AmbiguityError, Choices, Question
from .countries import find_countries
from .profile import Profile, prefer
from .rating_columns import find_rating, find_subratings
from .ratings import parse_rating
from .report import Columns
from .sheet import Sheet
from .text_columns import find_text, names_the_item

ROLES = ("text", "rating", "date", "item", "author", "state", "country", "id", "subrating")
GIVEN_SUBRATING = re.compile(r"^(?:sub_?ratings\.|subrating:)", re.IGNORECASE)
GIVEN_EXTRA = re.compile(r"^extra[.:]")

REVIEW_PATH = r"^(accounts/[^/\s]+/locations/[^/\s]+)/reviews/\S+$"
"""Google Business Profile names a review by a path, whose first part names the place."""

_DATE_HINTS = {"updated", "modified", "edited", "day", "month", "unix", "epoch"}
_ROUNDED_BY_EXCEL = re.compile(r"\d[.,]\d+E\+\d+")


def _lookup(given: str, available: list[str]) -> str | None:
    alike = [name for name in available if names.compact(name) == names.compact(given)]
    return given if given in available else alike[0] if len(alike) == 1 else None


def chosen_columns(available: list[str], choices: Choices, usual: Choices) -> dict[str, list[str]]:
    """The columns that a user named, now or for an earlier file that had the same ones."""
    chosen = {}
    for role in ROLES:
        given = getattr(choices, role)
        value = getattr(usual, role) if given is None else given
        if value is None or (role == "rating" and given is None and value == NONE):
            continue
        wanted = [value] if isinstance(value, str) else value
        found = {name: _lookup(name, available) for name in wanted if name != NONE or name in available}
        missing = [name for name, column in found.items() if column is None]
        if missing and given is not None:
            raise InputError(
                f"There is no column {missing[0]!r} for the {role}. The columns are: {', '.join(available)}."
            )
        if not missing and (found or role != "text"):
            chosen[role] = list(dict.fromkeys(column for column in found.values() if column))
    return chosen


def _find_date(columns: list[Profile], notes: list[str]) -> list[Profile]:
    def is_date(column: Profile) -> bool:
        named = column.match(names.DATE) or column.words & _DATE_HINTS
        numbers = column.share(lambda cell: (re.fullmatch(r"[\d.,]+", cell) and cell.count(".") < 2) or len(cell) < 8)
        least = 0.3 if column.exactly(names.DATE) else 0.8
        relative = column.relative_share if named or not names.is_known(column.name) else 0
        return (
            column.date_share + relative >= least
            and bool(named or numbers < 0.5)
            and not column.words & names.NOT_DATE | column.words & {"version"}
        )

    found = prefer(
        [column for column in columns if is_date(column)],
        lambda column: not column.words & names.OTHER_DATE,
        lambda column: column.relative_share < 0.5,
        lambda column: column.exactly(names.DATE),
        lambda column: column.filled * 2 > len(column.cells),
        lambda column: column.words & (names.PUBLISHED | names.REVIEW),
        lambda column: column.match(names.DATE),
    )
    unread = [column for column in columns if column.exactly(names.DATE) and column.filled]
    if unread and not found:
        notes.append(f"{unread[0].name!r} was not read as dates: it has {unread[0].examples[0][:40]!r}.")
    return found


def _find_state(columns: list[Profile]) -> list[Profile]:
    def is_state(column: Profile) -> bool:
        if column.exactly(names.STATE):
            return column.state_share > (0.5 if "state" not in column.words else 0) or not column.filled
        if column.match(names.STATE) or column.match(names.ADDRESS):
            # In a column of cities, a bare "New York" is no state.
            may_name_states = "city" not in column.words or column.share(lambda cell: "," in cell) > 0.5
            return may_name_states and column.state_share >= 0.3
        unnamed = not column.words & names.NOT_STATE and not names.is_known(column.name)
        return unnamed and column.distinct >= 3 and column.state_share >= 0.9

    return prefer(
        [column for column in columns if is_state(column)],
        lambda column: column.filled,
        lambda column: not column.words & names.PERSON,
        lambda column: column.match(names.STATE),
    )


def _find_item(columns: list[Profile]) -> list[Profile]:
    def is_item(column: Profile) -> bool:
        rated = column.looks_rated and not column.words & names.ID and column.words != {"item"}
        return column.filled > 0 and not rated and column.length < 40 and not column.exactly(names.BODY)

    found = [
        c for c in columns if (c.exactly(names.ITEM) and not c.words & names.REVIEW) or c.words == {"reviews", "item"}
    ]
    sites = [column for column in columns if column.exactly(names.SITE) and len(column.words) > 1]
    found = list(filter(is_item, found)) or list(filter(is_item, sites))
    return prefer(found, lambda c: "item" in c.words, lambda c: c.is_writing and not c.words & names.ID)


def _is_reused(sheet: Sheet, name: str, body: str) -> bool:
    """Whether more ids come with several texts than a few edits would explain. All rows are read, not a sample."""
    ids = sheet.column(name)["cell"]
    if ids.n_unique() == len(ids):
        return False
    ids = without_placeholders(ids).drop_nulls()
    if not ids.is_duplicated().any():
        return False
    pairs = pl.concat(
        pl.DataFrame({"id": without_placeholders(batch.cells[name]), "text": batch.cells[body].hash()})
        .filter(batch.faults.is_null())
        .drop_nulls("id")
        for batch in sheet.batches(list(dict.fromkeys([name, body])))
    ).unique(maintain_order=True)["id"]
    starts_again = are_row_numbers(ids.unique()) and pairs.is_duplicated().head(2).all()
    return starts_again or len(pairs) - pairs.n_unique() > max(len(ids) // 50, pairs.n_unique() > 1)


def _holds_paths(column: Profile) -> bool:
    return column.share(re.compile(REVIEW_PATH).match) == 1


def _find_id(sheet: Sheet, columns: list[Profile], body: Profile | None) -> list[Profile]:
    """A column whose ids repeat for different texts is not taken: it names products, or numbers joined files' rows."""

    def is_id(column: Profile) -> bool:
        if not column.filled or not (column.exactly(names.REVIEW_ID) or _holds_paths(column)):
            return False
        if column.distinct * 2 < column.filled or column.share(_ROUNDED_BY_EXCEL.fullmatch):
            return False
        return not _is_reused(sheet, column.name, (body or column).name)

    return prefer([column for column in columns if is_id(column)], lambda column: len(column.words) > 1)


def find_states_country(sheet: Sheet) -> str | None:
    """The column that says which country each row's state is in. A reviewer's nationality does not."""
    return next((name for name in sheet.names if names.COUNTRY.match(name) == names.EXACT), None)


def find_columns(sheet: Sheet, choices: Choices, usual: Choices, for_scoring: bool) -> tuple[Columns, list[Question]]:
    profiles = {cells.name: Profile(cells, sheet.captions.get(cells.name, "")) for cells in sheet.sample}
    roles = chosen_columns(sheet.names, choices, usual)
    countries = roles.pop("country", None)  # That column stays among the extra ones, and may hold the states too.
    questions: list[Question] = []

    replies = {*filter(names.is_reply, sheet.names), *names.comments_on_reviews(sheet.names)}

    def free() -> list[Profile]:
        taken = {name for columns in roles.values() for name in columns}
        return [
            column
            for name, column in profiles.items()
            if not (name in taken or name in replies or GIVEN_SUBRATING.match(name) or GIVEN_EXTRA.match(name))
        ]

    def settle(role: str, found: list[Profile]) -> Profile | None:
        roles.setdefault(role, [column.name for column in found[:1]])
        return profiles[roles[role][0]] if roles[role] else None

    if "text" not in roles:
        try:
            roles["text"] = [column.name for column in find_text(free())]
        except AmbiguityError as error:
            questions += error.questions
    body = profiles[roles["text"][-1]] if roles.get("text") else None
    settle("id", [] if "id" in roles else _find_id(sheet, free(), body))
    settle("date", [] if "date" in roles else _find_date(free(), sheet.notes))
    settle("state", _find_state(free()))
    authors = [
        column for column in free() if column.exactly(names.AUTHOR) and column.filled and not column.exactly(names.BODY)
    ]
    authors = prefer(authors, lambda c: c.words == {"author"}, lambda c: c.words & names.ID)
    items = _find_item(free())
    if body and (titles := [column for column in free() if names_the_item(column, body)]):
        items = prefer(items + titles, lambda column: not column.words & names.ID)
    for column in free():
        if column.exactly(names.BARE_NAME) and column.filled and not _holds_paths(column):
            repeated = column.distinct * 2 <= column.filled
            if repeated or (authors and not items and not authors[0].words & names.ID):
                items = prefer([*items, column], lambda column: not column.words & names.ID)
            else:
                authors.append(column)
    item = settle("item", items or list(filter(_holds_paths, profiles.values())))
    settle("author", authors)
    if "rating" not in roles:
        try:
            found = find_rating(free(), item, sheet.notes)
            titles = [profiles[name] for name in roles.get("text", [])[:-1]]
            rated_titles = [title for title in titles if title.looks_rated and title.share(parse_rating) > 0.7]
            settle("rating", [found] if found else rated_titles)
        except AmbiguityError as error:
            questions += [] if for_scoring or usual.rating == NONE else error.questions
    if "subrating" not in roles:
        given = [name for name in sheet.names if GIVEN_SUBRATING.match(name)]
        roles["subrating"] = given + [column.name for column in find_subratings(free(), settle("rating", []))]
    taken = {name for columns in roles.values() for name in columns}
    extra = [
        name for name in sheet.names if name not in taken and not _is_padding(sheet, profiles[name], bool(roles["id"]))
    ]
    found_country = find_countries(sheet.sample.select(map(sheet.sample.get_column, extra)))
    roles["country"] = list(filter(None, [found_country])) if countries is None else countries
    single = {role: roles[role][0] for role in ROLES[1:-1] if roles.get(role)}
    return Columns(text=roles.get("text", []), subrating=roles["subrating"], extra=extra, **single), questions


def _is_padding(sheet: Sheet, column: Profile, has_id: bool) -> bool:
    """A nameless column that is empty, or a nameless or set-aside id column that only numbers the rows."""
    if column.exactly(names.REVIEW_ID):
        ids = sheet.column(column.name)["cell"]
        return not has_id and not ids.is_duplicated().any() and are_row_numbers(ids)
    nameless = re.fullmatch(r"column \d+|Unnamed: \d+|index|unread", column.name)
    numbering = column.distinct == len(column.cells) and column.share(str.isdigit) == 1 and not column.looks_rated
    return bool(nameless) and (not column.filled or numbering)
