"""A theme's automatic name is a quote, so it must come from the reviews that are on show."""

from dataclasses import replace

import polars as pl

from ..core.arrays import Array
from ..text.theme_names import LONGEST_QUOTED, quoted_clauses, quoted_names
from .fit import Fit
from .theme_view import theme_clauses

FIRST_REVIEWS, GROWTH = 10_000, 8
"""How many reviews are searched for the names at first, and how many times more in each later round."""


def with_own_theme_names(fit: Fit) -> Fit:
    """A name stays if one of the fit's reviews offers it. Otherwise the theme takes the best one on offer."""
    if fit.scorer.themes is None:
        return fit
    offers = _offers(fit, fit.scorer.themes.name_words)
    stays = [not one.named_automatically or one.name in offers.get(k, ()) for k, one in enumerate(fit.record.themes)]
    themes, taken = (
        list(fit.record.themes),
        {one.name for one, kept in zip(fit.record.themes, stays, strict=True) if kept},
    )
    for k, theme in enumerate(themes):
        if not stays[k]:
            name = next((name for name in offers.get(k, ()) if name not in taken), f"Theme {theme.id}")
            themes[k] = theme.model_copy(update={"name": name})
            taken.add(name)
    return replace(fit, record=fit.record.model_copy(update={"themes": themes}))


def _offers(fit: Fit, allowed: Array) -> dict[int, list[str]]:
    """By theme, the names on offer, best first. The search ends for a theme as soon as its own name is found."""
    themes, texts = fit.record.themes, fit.reviews["text"]
    unsettled = {k for k, one in enumerate(themes) if one.named_automatically}
    names = pl.Series([one.name.lower() for one in themes], dtype=pl.String)
    holds_name = pl.col("text").str.to_lowercase().str.contains(pl.lit(names).gather("group"), literal=True)

    def quoted(reviews: slice) -> pl.DataFrame:
        clauses = theme_clauses(fit, sorted(unsettled), reviews).filter(
            pl.col("stop") - pl.col("start") <= LONGEST_QUOTED
        )
        return clauses.select("likeness", "sentiment", group="theme", text=quoted_clauses(clauses, texts))

    # Judging clauses is slow, so those that hold their theme's name go first. Most names need no others.
    offers: dict[int, list[str]] = {}
    start, stop = 0, FIRST_REVIEWS
    while unsettled and start < len(texts):
        found = quoted_names(quoted(slice(start, stop)).filter(holds_name).unique(["group", "text"]), allowed)
        offers |= found
        unsettled -= {k for k in found if themes[k].name in found[k]}
        start, stop = stop, stop * GROWTH
    return offers | quoted_names(quoted(slice(None)), allowed) if unsettled else offers
