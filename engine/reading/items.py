"""Telling apart items that share a name, such as the hotels of a chain, by their places.

This needs all the reviews at once, so it is done to a whole review table and not while a file is read. Stored reviews
keep the names that they came with.
"""

import re

import numpy as np
import polars as pl

from . import names
from .table import EXTRA, PLACE

GIVEN_ITEM = "given_item"
"""The column that keeps each item's name as it was given. A table has it only if some items were told apart."""
NO_PLACE = "place unknown"

_TOWNS = frozenset({"city", "town", "locality", "stadt", "ort", "ville", "ciudad", "cidade", "citta"})
_OTHER_PLACES = (
    names.COUNTRY.core | names.STATE.core,
    frozenset({"address", "addr", "street", "location", "adresse", "direccion", "endereco", "indirizzo"}),
    frozenset({"zip", "zipcode", "postcode", "postal", "postalcode", "plz"}),
)
"""Words for the columns that may tell two items of one town apart, from the coarsest to the finest."""


def tell_items_apart(table: pl.DataFrame) -> pl.DataFrame:
    """Rename each item whose name is used in several places, as in "Rodeway Inn (Austin, TX)".

    Only places that belong to the items count, and not those of a product's buyers. A table whose items have already
    been told apart is left as it is, since it may be only a part of the reviews that decided it.
    """
    if GIVEN_ITEM in table.columns or not table["item"].count():
        return table
    always_shown, others = _place_columns(table)
    columns = [name for name in [*always_shown, *others] if _belongs_to_items(table, name)]
    if not columns:
        return table
    keys = ["item", *columns]
    labels = _labels(table.select(keys).drop_nulls("item").unique(), columns, always_shown)
    if labels.is_empty():
        return table
    label = table.select(keys).join(labels, on=keys, how="left", nulls_equal=True, maintain_order="left")["label"]
    return table.with_columns(pl.col("item").alias(GIVEN_ITEM), item=label.fill_null(table["item"]))


def with_given_items(table: pl.DataFrame) -> pl.DataFrame:
    """The table as it was before `tell_items_apart`."""
    return table.with_columns(item=GIVEN_ITEM).drop(GIVEN_ITEM) if GIVEN_ITEM in table.columns else table


def given_items(table: pl.DataFrame) -> pl.Series:
    return table[GIVEN_ITEM if GIVEN_ITEM in table.columns else "item"]


def once_labelled(table: pl.DataFrame, label: str) -> pl.Series:
    """The reviews that an earlier label such as "Rodeway Inn (Austin, TX)" stood for.

    Labels change as reviews come and go, and a link with an old one must keep working.
    """
    found = pl.repeat(False, table.height, eager=True)
    always_shown, others = _place_columns(table)
    for bracket in re.finditer(r" \(", label if label.endswith(")") else ""):
        named = given_items(table) == label[: bracket.start()]
        if named.any():
            place = pl.concat_str(*always_shown, *others, separator=", ", ignore_nulls=True)
            parts = table.select(place.str.to_lowercase().str.split(", ")).to_series()
            for part in label[bracket.end() : -1].lower().split(", "):
                named &= parts.list.contains(part)
            found |= named.fill_null(False)
    return found


def _place_columns(table: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The state and the town, which a label always shows, and the other columns that may hold a place."""
    words = {name: names.words(name.removeprefix(EXTRA)) for name in table.columns if name.startswith(EXTRA)}
    words = {name: found for name, found in words.items() if not found & names.PERSON}
    towns = [name for name in words if words[name] & _TOWNS]
    others = [name for kind in _OTHER_PLACES for name in words if words[name] & kind]
    others += [PLACE] * (PLACE in words)
    return ["state", *towns], [name for name in dict.fromkeys(others) if name not in towns]


def _belongs_to_items(table: pl.DataFrame, column: str) -> bool:
    """Whether the reviews of one name keep to far fewer places than they would if places were dealt at random."""
    pairs = table.group_by("item", place=column).len().drop_nulls()
    pairs = pairs.group_by("item", pl.col("place").str.to_lowercase()).agg(pl.col("len").sum())
    items = pairs.group_by("item").agg(reviews=pl.col("len").sum(), places=pl.len()).filter(pl.col("reviews") > 1)
    if items.is_empty() or pairs["place"].n_unique() < 2:
        return False
    sizes, places_of_size = np.unique(pairs.group_by("place").agg(pl.col("len").sum())["len"], return_counts=True)
    reviews, items_of_size = np.unique(items["reviews"], return_counts=True)
    shares = sizes / (sizes @ places_of_size)

    # In a file of many hotels, most names are in one place only.
    chance_of_one = shares ** reviews[:, None] @ places_of_size
    expected, deviation = items_of_size @ chance_of_one, (items_of_size @ (chance_of_one * (1 - chance_of_one))) ** 0.5
    excess = (items["places"] == 1).sum() - expected
    if excess > 2 * deviation and excess >= (items.height - expected) / 2:
        return True

    # In a file of a few chains, each name has places of its own. Buyers would also leave many places with one review.
    expected_places = items_of_size @ ((1 - (1 - shares) ** reviews[:, None]) @ places_of_size)
    keeps_to_few = items["places"].sum() - items.height <= (expected_places - items.height) / 2
    return bool(keeps_to_few and (pairs["len"] == 1).sum() <= pairs.height / 20)


def _labels(combinations: pl.DataFrame, columns: list[str], always_shown: list[str]) -> pl.DataFrame:
    """Those distinct combinations of item and place columns whose name is shared, each with its `label`."""
    so_far, shown = ["item"], []
    combinations = combinations.with_columns(shared=False)
    for at, column in enumerate(columns):
        part, needed = f"part {at}", f"needed {at}"
        spelling = pl.col(column).min().over(pl.col(column).str.to_lowercase())
        combinations = combinations.with_columns(spelling.alias(part))
        combinations = combinations.with_columns((pl.col(part).drop_nulls().n_unique().over(so_far) > 1).alias(needed))
        # A review that lacks this part of the place gets it from the others, where they agree.
        filled = pl.when(needed).then(part).otherwise(pl.col(part).max().over(so_far))
        combinations = combinations.with_columns(filled.alias(part), shared=pl.col("shared") | pl.col(needed))
        so_far.append(part)
        shown.append(pl.col(part) if column in always_shown else pl.when(needed).then(part))
    place = pl.concat_str(shown[::-1], separator=", ", ignore_nulls=True).replace("", NO_PLACE)
    shared = combinations.filter(pl.col("shared").any().over("item"))
    return shared.select("item", *columns, label=pl.format("{} ({})", "item", place))
