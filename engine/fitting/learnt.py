"""A fit that has its topics, themes and labels, and the last stage, which gives it its effects and its verdict."""

import io
import json
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ..core.arrays import pack, unpack, written
from ..core.holdout import holdout_fit
from ..core.record import Holdout
from ..result import storage
from ..result.fit import Fit
from ..result.topic_predictions import predict_from_topics
from ..sampling.convergence import Convergence
from ..sampling.effects import learnt_from
from .effects import effects_of_labels, effects_of_themes
from .verdict import judge

_FACTS = "learnt.json"


@dataclass(frozen=True)
class Learnt:
    fit: Fit
    """It has effects only if the chains drew them, and its `holdout` need only have the words' likelihood."""
    convergence: Convergence | None
    """None if the model is that of an earlier fit, whose chains had settled."""
    rated: bool
    """Whether there are ratings to explain."""

    def concluded(self) -> Fit:
        fit = self.fit
        record, draws = fit.record.model_copy(), dict(fit.draws)
        if self.rated and (not record.effects or fit.scorer.revises_topics):
            record.effects, draws["stars"] = effects_of_labels(fit)
        if self.rated and record.themes:
            record.themes, draws["theme_stars"] = effects_of_themes(fit)
        fit = replace(fit, record=record, draws=draws)
        record.holdout = self._holdout(fit)
        record.verdict = judge(self.convergence, record, self.rated)
        return fit

    def _holdout(self, fit: Fit) -> Holdout | None:
        rows, ratings = np.flatnonzero(fit.reviews["held_out"]), fit.reviews["rating"].to_numpy()
        mean = float(ratings[learnt_from(fit.reviews)].mean()) if self.rated else np.nan
        per_word = fit.record.holdout.word_log_likelihood if fit.record.holdout else None
        predictions = fit.annotations.predicted[rows], predict_from_topics(fit)[rows]
        return holdout_fit(ratings[rows], *predictions, mean, per_word)

    def to_bytes(self) -> bytes:
        """It holds no review's text."""
        facts = {"convergence": self.convergence and asdict(self.convergence), "rated": self.rated}
        parts = {name: written(write) for name, write in storage.writers(self.fit).items()}
        parts[_FACTS] = json.dumps(facts).encode()
        return pack({name: np.frombuffer(part, np.uint8) for name, part in parts.items()})

    @classmethod
    def from_bytes(cls, data: bytes, table: pl.DataFrame) -> Self:
        """`table` has the fit's reviews among its own."""
        parts = {name: io.BytesIO(part.tobytes()) for name, part in unpack(data).items()}
        facts = json.load(parts[_FACTS])
        convergence = facts["convergence"] and Convergence(**facts["convergence"])
        return cls(storage.from_parts(parts, table), convergence, facts["rated"])
