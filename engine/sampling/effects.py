"""What complaints and praise are worth, drawn from draws of the reviews' labels, whichever labeller made them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.annotations import ROWS_AT_ONCE, Annotations
from ..core.arrays import Array, Arrays, prefixed, under
from ..core.levels import Levels, rating_levels
from ..core.mapped import GrowingArray
from ..core.record import LABEL_KINDS, DriverKind
from ..models.base import LabelDraws
from ..stats.effects import EffectRegression
from ..stats.pooling import codes

INDEPENDENT_DRAWS = 200
REVIEWS_PER_REUSE, MOST_REUSES = 25_000, 10
"""Finding the regression's mode is the slow part. With many reviews, several draws follow each draw of the labels."""


def label_effects(topics: Iterable[int]) -> list[tuple[int, DriverKind]]:
    """The topic and kind of each effect, in the order of the columns of a draw of labels."""
    return [(topic, kind) for topic in topics for kind in LABEL_KINDS]


@dataclass(frozen=True)
class EffectSampler:
    """Follows each draw of the labels with one draw of the regression of the rating on them."""

    effects: Sequence[tuple[int, DriverKind]]
    draw_labels: LabelDraws
    regression: EffectRegression

    @classmethod
    def of(
        cls, effects: Sequence[tuple[int, DriverKind]], draw_labels: LabelDraws, levels: Levels, items: pl.Series
    ) -> "EffectSampler":
        return cls(effects, draw_labels, EffectRegression(levels, codes(items)[0]))

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        """Each effect's "stars" and its "support", the rated reviews behind it. Updates `state` in place."""
        regression = under("regression", state) or self.regression.start(len(self.effects))
        stars = self.regression.draw(regression, self.draw_labels(state, rng), rng)
        state.update(prefixed("regression", regression))
        return {"stars": stars, "support": regression["support"]}


def independent_labels(blocks: Iterable[Array]) -> LabelDraws:
    """Draws for a labeller that gives only each label's chance, in blocks of (reviews, effects)."""
    sure, places, chances, sizes = [], GrowingArray(), GrowingArray(), []
    for block in blocks:
        at = np.flatnonzero((block > 0) & (block < 1))
        sure.append(block >= 1)
        places.append(at.astype(np.uint32))
        chances.append(block.ravel()[at])
        sizes.append((len(block), len(at)))
    # A review has many unsure labels, so these are mapped from disk and drawn a block at a time.
    present, (row_ends, label_ends) = np.ascontiguousarray(np.concatenate(sure)), np.cumsum(sizes, axis=0)[:-1].T
    unsure, unsure_chances = (np.split(one.finish(), label_ends) for one in (places, chances))

    def draw(state: Arrays, rng: np.random.Generator) -> Array:
        for rows, at, chance in zip(np.split(present, row_ends), unsure, unsure_chances, strict=True):
            rows.reshape(-1)[at] = rng.random(len(at), np.float32) < chance
        return present

    return draw


def learnt_from(reviews: pl.DataFrame) -> Array:
    """(reviews,) bool: those whose ratings the effects may use."""
    return np.asarray(~reviews["held_out"].to_numpy() & reviews["rating"].is_not_null().to_numpy())


def effects_from_annotations(
    reviews: pl.DataFrame,
    scale: tuple[float, float] | None,
    annotations: Annotations,
    effects: Sequence[tuple[int, DriverKind]],
    seed: int,
) -> Array:
    """(1, `INDEPENDENT_DRAWS`, effects) stars."""
    if not effects or scale is None:
        return np.zeros((1, INDEPENDENT_DRAWS, len(effects)))
    rows = np.flatnonzero(learnt_from(reviews))
    draw_labels = independent_labels(
        np.column_stack([getattr(annotations, kind)[block, topic] for topic, kind in effects])
        for block in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
    )
    levels = rating_levels(reviews["rating"].to_numpy()[rows], scale)
    regression, rng = EffectRegression(levels, codes(reviews["item"].gather(rows))[0]), np.random.default_rng(seed)
    state, each = regression.start(len(effects)), int(np.clip(len(rows) // REVIEWS_PER_REUSE, 1, MOST_REUSES))
    draws = [regression.draws(state, draw_labels({}, rng), rng, each) for _ in range(0, INDEPENDENT_DRAWS, each)]
    return np.concatenate(draws)[None, :INDEPENDENT_DRAWS]
