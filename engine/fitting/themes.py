"""The stage after the labels: themes are found in a sample of the reviews, and given their ids, topics and names."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from ..core.annotations import LIKELY, Annotations
from ..core.arrays import Array
from ..core.record import Theme, Topic
from ..meaning.rowwise import unit
from ..meaning.theme_finding import candidate_themes
from ..meaning.themes import NONE, ThemeModel
from ..result.scorer import Scorer
from ..sampling.alignment import pair_off
from ..text.labelling import Opinions
from ..text.theme_names import LONGEST_QUOTED, quoted_clauses, safe_words
from .lineage import EarlierFit, Lineage, id_numbers

THEME_PREFIX = "h"
SAME_THEME = 0.35
"""An earlier theme passes its id on when it takes this share of the clauses that either theme takes."""
LEAST_TOPIC_SHARE = 0.3
"""Of a theme's clauses, for the theme to stand under that topic."""
LEAST_REVIEWS = 8
MOST_THEMES = {-1: 300, 1: 100}
"""By sign."""
MOST_POINTLESS, MOST_POINTLESS_WITHOUT_TOPIC = 0.5, 0.3
"""The mean chance that a theme's clauses are verdicts or narrative."""
MOST_VAGUE, SURE_SPECIFIC_FAULT = 0.33, 0.6
"""The same for a complaint, counting only the clauses that name no specific fault: "avoid this doctor"."""
CAPITALISES_NOUNS = "de"


class FoundThemes(NamedTuple):
    model: ThemeModel
    themes: list[Theme]
    """Each is named by its id, unless it had a name in an earlier fit."""
    themed: pl.DataFrame
    last_number: int


class ThemeSample(NamedTuple):
    texts: pl.Series
    annotations: Annotations
    opinions: Opinions
    in_main_language: Array
    """(reviews,) bool."""


def find_fit_themes(sample: ThemeSample, scorer: Scorer, topics: list[Topic], lineage: Lineage) -> FoundThemes:
    opinions = sample.opinions
    comparable = [fit for fit in lineage.earlier if fit.scorer.themes and _same_space(fit.scorer, scorer)]
    start = comparable[0].scorer.themes if comparable else None
    subjects = [k for k, topic in enumerate(topics) if not topic.restates_verdict]
    mentions = sample.annotations.mentions.filter(pl.col("probability") >= LIKELY, pl.col("topic").is_in(subjects))
    model = candidate_themes(opinions, _likeliest_topics(opinions, mentions), start)
    kept = _worth_keeping(model.match(opinions), opinions.faults, mentions)
    quotable = opinions.table.filter(sample.in_main_language[opinions.table["review"].to_numpy()], pl.col("sign") != 0)
    model = replace(
        model.keeping_only(kept["theme"].to_list()),
        name_words=name_words(quoted_clauses(quotable, sample.texts), scorer),
    )
    themed = model.label(opinions)

    carried = _carried_themes(themed, len(model.middles), opinions, comparable)
    taken = id_numbers(THEME_PREFIX, (topic.id for topic in topics))  # A user may call an aspect h4.
    used = max([0, *taken, *(fit.record.last_theme_number for fit in lineage.earlier)])
    numbers = lineage.reserve(THEME_PREFIX, carried.count(None), used)
    new_ids = (f"{THEME_PREFIX}{number}" for number in numbers)
    themes = [
        Theme(
            id=theme_id,
            topic=None if topic is None else topics[topic].id,
            kind="praise" if sign > 0 else "complaint",
            name=earlier.name if earlier else theme_id,
            new=bool(comparable) and not earlier,
        )
        for earlier, topic, sign in zip(carried, kept["topic"], kept["sign"], strict=True)
        for theme_id in [earlier.id if earlier else next(new_ids)]
    ]
    return FoundThemes(model, themes, themed, numbers.stop - 1)


def _likeliest_topics(opinions: Opinions, mentions: pl.DataFrame) -> Array:
    """(clauses,), with `NONE` for a clause that has no topic."""
    likeliest = mentions.sort("probability", "topic").unique(["review", "start"], keep="last")
    clauses = opinions.table.join(likeliest, on=["review", "start"], how="left", maintain_order="left")
    return clauses["topic"].cast(int).fill_null(NONE).to_numpy()


def _same_space(first: Scorer, second: Scorer) -> bool:
    one, other = first.meaning, second.meaning
    return bool(one and other and np.array_equal(one.theme_space.projection, other.theme_space.projection))


def name_words(clauses: pl.Series, scorer: Scorer) -> Array:
    """Hashes of the words of these clauses that a name may use. They are in the main language."""
    meaning, source = scorer.meaning, scorer.source
    assert meaning is not None
    assert source is not None

    def are_people(words: list[str]) -> Array:
        return meaning.theme_space.is_person.chances(unit(source.encode(pl.Series(words, dtype=pl.String))))[:, 1] > 0.5

    short = clauses.filter(clauses.str.len_chars() <= LONGEST_QUOTED)
    return safe_words(short, CAPITALISES_NOUNS not in meaning.sampled_languages, are_people)


def _carried_themes(themed: pl.DataFrame, count: int, opinions: Opinions, fits: list[EarlierFit]) -> list[Theme | None]:
    """Each earlier fit labels today's clauses, and themes that take the same ones are matched one to one."""
    carried: list[Theme | None] = [None] * count
    sizes = np.bincount(themed["theme"].to_numpy(), minlength=count)
    for record, scorer in fits:
        if not (scorer.themes and record.themes and None in carried):
            continue
        before = scorer.themes.label(opinions)
        pairs = themed.join(before, on=["review", "start"]).select("theme", "theme_right").to_numpy()
        shared = sparse.coo_array((np.ones(len(pairs)), pairs.T), (count, len(record.themes))).toarray()
        either = sizes[:, None] + np.bincount(before["theme"].to_numpy(), minlength=len(record.themes)) - shared
        taken = {theme.id for theme in carried if theme}
        is_open = np.outer([theme is None for theme in carried], [theme.id not in taken for theme in record.themes])
        partners, scores = pair_off(np.where(is_open & (shared >= SAME_THEME * either), shared / either, 0))
        for k in np.flatnonzero(scores):
            carried[k] = record.themes[partners[k]]
    return carried


def _worth_keeping(matched: pl.DataFrame, faults: Array, mentions: pl.DataFrame) -> pl.DataFrame:
    """The themes that recur and make a point, largest first: their `theme`, `sign`, and the `topic` of most clauses."""
    pairs = matched.with_columns(size=pl.len().over("theme")).join(mentions, on=["review", "start"])
    shares = pairs.group_by("theme", "topic").agg(share=pl.len() / pl.col("size").first())
    homes = shares.filter(pl.col("share") >= LEAST_TOPIC_SHARE).sort("share", "topic", descending=[True, False])
    # The last two faults are "plain bad" and none.
    is_specific = pl.Series(faults[matched["row"].to_numpy(), :-2].max(axis=1) >= SURE_SPECIFIC_FAULT)
    matched = matched.with_columns(vague=pl.col("pointless") * (pl.col("sign") < 0) * ~is_specific)
    themes = matched.group_by("theme").agg(
        pl.first("sign"), pl.mean("pointless", "vague"), reviews=pl.n_unique("review")
    )
    themes = themes.join(homes.unique("theme", keep="first"), on="theme", how="left")
    most_pointless = pl.when(pl.col("topic").is_null()).then(MOST_POINTLESS_WITHOUT_TOPIC).otherwise(MOST_POINTLESS)
    makes_point = (pl.col("pointless") <= most_pointless) & (pl.col("vague") <= MOST_VAGUE)
    themes = themes.filter(pl.col("reviews") >= LEAST_REVIEWS, makes_point)
    themes = themes.sort("sign", "reviews", "theme", descending=[False, True, False])
    return themes.filter(pl.int_range(pl.len()).over("sign") < pl.col("sign").replace_strict(MOST_THEMES))
