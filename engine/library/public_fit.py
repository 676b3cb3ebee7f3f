"""`whystars.Fit`: a fit with the shortcuts that the manual shows."""

from os import PathLike
from typing import Any

from ..export.notebook import fit_html
from ..fitting.forgetting import forget_vectors
from ..reading import read_reviews
from ..reports.summary import Summary, summary
from ..result import storage
from ..result.fit import Fit as PlainFit
from ..result.theme_naming import with_own_theme_names


class Fit(PlainFit):
    """Adds `score`, `summary` and `save`. These need the reports and storage, which import the plain `Fit`."""

    @classmethod
    def of(cls, fit: PlainFit) -> "Fit":
        return cls(fit.record, fit.reviews, fit.annotations, fit.draws, fit.scorer, fit.vectors, textless=fit.textless)

    def score(self, source: Any, **columns: Any) -> list[dict[str, Any]]:
        """One result per row of anything that `read_reviews` takes, or per text of a list, in order."""
        if isinstance(source, list):
            source = [{"text": row} if isinstance(row, str) else row for row in source]
        return self.scorer.score(read_reviews(source, for_scoring=True, **columns).table)

    def summary(self) -> Summary:
        return summary(self)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model and its reviews to a folder that `load` opens."""
        # A filtered fit still has the vectors of the reviews that it left out, and names quoted from them.
        storage.save(with_own_theme_names(forget_vectors(self)), folder)

    def _repr_html_(self) -> str:
        return fit_html(self)


def load(folder: str | PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` or `whystars fit` wrote."""
    return Fit.of(storage.load(folder))
