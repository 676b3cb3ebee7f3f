"""A fit's posterior draws and per-review scores as Parquet files, with a manifest that describes them."""

import hashlib
import json
from functools import partial

import numpy as np
import polars as pl

from ..core.arrays import written
from ..reading.precision import PRECISION, precisions
from ..result.fit import Fit
from ..result.theme_naming import with_own_theme_names

MEASURES = ("share", "mention", "praise", "complaint", "sentiment")
DESCRIPTIONS = {
    "draws.parquet": "One row per chain, kept draw and quantity, for the whole fit whatever the filter.",
    "reviews.parquet": "One row per review with text, with a column MEASURE:TOPIC for each measure and topic id.",
    "mentions.parquet": "One row per clause and topic. The clause is text[start:stop] of the review, in code points.",
    "themes.parquet": "One row per clause that has a theme. The themes' names are in this manifest, under fit.",
    "textless.parquet": "One row per review with only a rating. These have no scores, and count in the average rating.",
}
FACTS = ("id", "rating", "date", "item", "state")


def review_scores(fit: Fit) -> pl.DataFrame:
    """One row per review with text, with columns such as `complaint:rooms`. Sentiment is null for an unmentioned topic.

    A fit with themes adds `themes`: each review's ids as one text, such as "h4 h12".
    """
    notes = fit.annotations
    values = {measure: getattr(notes, measure) for measure in MEASURES}
    values["sentiment"] = np.where(notes.mention > 0, notes.sentiment, np.float32("nan"))
    return fit.reviews.select(*FACTS, "held_out").with_columns(
        pl.Series("predicted_rating", notes.predicted, nan_to_null=True),
        *(
            pl.Series(f"{measure}:{topic.id}", np.ascontiguousarray(values[measure][:, k]), nan_to_null=True)
            for measure in MEASURES
            for k, topic in enumerate(fit.record.topics)
            if not topic.merged_into
        ),
        *([precisions(fit.reviews)] if PRECISION in fit.reviews.columns else []),
        *([_theme_lists(fit)] if fit.record.themes else []),
    )


def _theme_lists(fit: Fit) -> pl.Series:
    lists = _themed_clauses(fit).group_by("review").agg(pl.col("theme").unique(maintain_order=True).str.join(" "))
    return pl.repeat("", fit.reviews.height, eager=True).scatter(lists["review"], lists["theme"]).alias("themes")


def _themed_clauses(fit: Fit) -> pl.DataFrame:
    themed, ids = fit.annotations.themed, pl.Series([theme.id for theme in fit.record.themes])
    return themed.with_columns(theme=ids.gather(themed["theme"]))


def posterior_draws(fit: Fit) -> pl.DataFrame:
    """In long form: chain, draw, quantity (stars, topic_share or log_likelihood), topic, kind and value.

    A fit with themes adds the quantity theme_stars, and the column `theme` for it.
    """
    labels: dict[str, list[tuple[str | None, str | None]]] = {
        "stars": [(effect.topic, effect.kind) for effect in fit.record.effects],
        "topic_share": [(topic.id, None) for topic in fit.record.topics],
        "log_likelihood": [(None, None)],
        "theme_stars": [(theme.id, theme.kind) for theme in fit.record.themes if "theme_stars" in fit.draws],
    }
    frames = []
    for quantity, names in labels.items():
        if names:
            draws = np.atleast_3d(fit.draws[quantity])
            chain, draw, column = np.indices(draws.shape).reshape(3, -1)
            named = pl.DataFrame(names, {"topic": pl.String, "kind": pl.String}, orient="row")[column]
            if quantity == "theme_stars":
                named = named.rename({"topic": "theme"})
            frames.append(
                pl.DataFrame({"chain": chain + 1, "draw": draw + 1}).with_columns(
                    pl.lit(quantity).alias("quantity"), *named, value=draws.ravel().astype(np.float64)
                )
            )
    return pl.concat(frames, how="diagonal")


def bulk_files(fit: Fit, scope: str = "") -> dict[str, bytes]:
    """The Parquet files and manifest.json, by name. `scope` says which reviews `fit` was filtered to."""
    fit = with_own_theme_names(fit) if scope else fit
    mentions = fit.annotations.mentions
    ids = pl.Series([topic.id for topic in fit.record.topics])
    mentions = mentions.with_columns(
        review=fit.reviews["id"].gather(mentions["review"]), topic=ids.gather(mentions["topic"])
    )
    frames = {
        "draws.parquet": posterior_draws(fit),
        "reviews.parquet": review_scores(fit),
        "mentions.parquet": mentions,
    }
    if fit.record.themes:
        themed = _themed_clauses(fit)
        frames["themes.parquet"] = themed.with_columns(review=fit.reviews["id"].gather(themed["review"]))
    if fit.textless.height:
        precision = [precisions(fit.textless)] if PRECISION in fit.textless.columns else []
        frames["textless.parquet"] = fit.textless.select(*FACTS).with_columns(precision)
    files, listed = {}, []
    for name, frame in frames.items():
        files[name] = written(partial(frame.write_parquet, compression_level=1))
        listed.append(
            {
                "name": name,
                "description": DESCRIPTIONS[name],
                "rows": frame.height,
                "columns": {column: str(kind) for column, kind in frame.schema.items()},
                "sha256": hashlib.sha256(files[name]).hexdigest(),
            }
        )
    manifest = {"filter": scope or None, "files": listed, "fit": fit.record.model_dump(mode="json")}
    return files | {"manifest.json": json.dumps(manifest, indent=2, ensure_ascii=False).encode()}
