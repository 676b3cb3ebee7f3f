"""A theme's automatic name is a quote, so it must come from the reviews that are on show."""

from dataclasses import replace

import polars as pl

from ..text.theme_names import LONGEST_QUOTED, quoted_clauses, quoted_names
from .fit import Fit


def with_own_theme_names(fit: Fit) -> Fit:
    """A name stays if one of the fit's reviews offers it. Otherwise the theme takes the best one on offer."""
    if fit.scorer.themes is None:
        return fit
    clauses = fit.annotations.themed.filter(pl.col("stop") - pl.col("start") <= LONGEST_QUOTED)
    clauses = clauses.select("likeness", "sentiment", group="theme", text=quoted_clauses(clauses, fit.reviews["text"]))
    # Judging clauses is slow, so those that hold their theme's name go first. Most names need no others.
    names = pl.Series([one.name.lower() for one in fit.record.themes], dtype=pl.String)
    holds_name = pl.col("text").str.to_lowercase().str.contains(pl.lit(names).gather("group"), literal=True)
    offers = quoted_names(clauses.filter(holds_name).unique(["group", "text"]), fit.scorer.themes.name_words)
    settled = [k for k, one in enumerate(fit.record.themes) if one.name in offers.get(k, ())]
    offers |= quoted_names(clauses.filter(~pl.col("group").is_in(settled)), fit.scorer.themes.name_words)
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
