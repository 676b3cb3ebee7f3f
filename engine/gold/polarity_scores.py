"""How well a fit finds the complaints and the praise that people found."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.record import ThemeKind
from ..core.report import Estimate
from ..stats.scores import Counts, count, estimate, resample


class PolarityScore(BaseModel):
    kind: ThemeKind
    aspect: str | None = Field(description="Null for all aspects together.")
    labelled: int
    found: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate


def polarity_scores(
    kind: ThemeKind, names: Sequence[str], truth: Array, found: Array, reviews: Array
) -> Iterator[PolarityScore]:
    """An opinion is found when both its aspect and its kind are. `truth` and `found` are Boolean (entries, names)."""
    both = count(truth, found), resample(truth, found, reviews)
    for aspect, columns in [(None, slice(None)), *((name, slice(k, k + 1)) for k, name in enumerate(names))]:
        counts, draws = (Counts(*(part[..., columns].sum(axis=-1) for part in vars(one).values())) for one in both)
        labelled, given = int(counts.hit + counts.missed), int(counts.hit + counts.extra)
        yield PolarityScore(
            kind=kind,
            aspect=aspect,
            labelled=labelled,
            found=given,
            precision=estimate(float(counts.precision), draws.precision) if given else None,
            recall=estimate(float(counts.recall), draws.recall) if labelled else None,
            f1=estimate(float(counts.f1), draws.f1),
        )
