"""From reviews to a `Fit`: in one call, or in tasks that several workers share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl
from threadpoolctl import threadpool_limits

from ..core.machine import thread_count
from ..core.progress import Progress
from ..core.record import Sample
from ..core.settings import FitSettings
from ..reading.items import tell_items_apart
from ..reading.table import Reviews, split_textless
from ..result.fit import Fit
from ..result.theme_naming import with_own_theme_names
from ..sampling.loop import Checkpoints, MemoryCheckpoints
from .clauses import with_held_out
from .large.keeping import can_read_on, kept_model, labels_digest
from .large.sample import draw_sample, sample_size
from .large.shards import Shards
from .learning import Learning
from .learnt import Learnt
from .lineage import Lineage
from .meaning import CHECKPOINT as HOLDS_VECTORS

LEARNT = f"learnt-{HOLDS_VECTORS}"
LEARNING_COST = 5
"""Learning from a review takes about this many times as long as reading one."""
BEFORE_EFFECTS = 0.94
"""The part of the progress bar that learning and reading fill."""


def fit_reviews(
    reviews: Reviews,
    settings: FitSettings,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    previous: Fit | None = None,
    labels: pl.DataFrame | None = None,
) -> Fit:
    """`previous` makes it a re-fit that keeps its topics. `labels` are sentences with their aspects, to learn from."""
    return FitRun(reviews, settings, threads=threads, progress=progress, previous=previous, labels=labels).finish()


class FitRun:
    """Runs with the same arguments and checkpoints give the same draws, however the tasks are shared out.

    The first tasks are the sampler's. If the fit learns from a sample, the later ones each read a shard of the rest.
    """

    def __init__(
        self,
        reviews: Reviews,
        settings: FitSettings,
        *,
        checkpoints: Checkpoints | None = None,
        previous: Fit | None = None,
        labels: pl.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        fetching: Progress | None = None,
        lineage: Callable[[], Lineage] | None = None,
    ) -> None:
        """`fetching` follows a download of the encoder. By default that fills the progress bar, which starts again.

        `lineage` is called once sampling is over. By default the fit carries on the ids of `previous` alone.
        """
        self._reviews = replace(reviews, table=tell_items_apart(reviews.table))
        self._settings, self._previous, self._labels = settings, previous, labels
        self._store = MemoryCheckpoints() if checkpoints is None else checkpoints
        self._threads = thread_count(threads)
        self._progress = progress or (lambda done, stage: None)
        self._fetching = fetching or self._progress
        self._lineage = lineage or (lambda: Lineage.of(previous))
        self._table, self._textless = split_textless(self._reviews.table)
        self._size = sample_size(self._table.height, int(self._table["text"].str.len_bytes().cast(int).sum()), settings)
        self._learning: Learning | None = None
        self._learnt: Learnt | None = None
        self._done = 0.0

    def pending(self) -> list[str]:
        """The tasks that can run now, each apart from the others. Empty when only `finish` is left."""
        with threadpool_limits(1):
            if not self._has_learnt():
                if (names := self._sampler().pending()) or not self._is_sampled:
                    return names
                self._learnt = self._with_sample_noted(self._learn())
                self._store.save(LEARNT, self._learnt.to_bytes())
            return self._shards.pending()

    def advance(self, names: Sequence[str]) -> None:
        """Run those of these tasks that are still pending."""
        with threadpool_limits(1):
            if self._has_learnt():
                self._shards.advance(names, self._threads, self._report_reading)
            else:
                self._sampler().advance(names)

    def finish(self) -> Fit:
        while names := self.pending():
            self.advance(names)
        with threadpool_limits(1):
            learnt = replace(self._learnt, fit=self._whole_fit()) if self._learnt else self._learn()
            self._report(BEFORE_EFFECTS, "Working out what each complaint costs")
            return replace(learnt.concluded(), textless=self._textless)

    @property
    def _is_sampled(self) -> bool:
        return self._size < self._table.height

    def _has_learnt(self) -> bool:
        """Whether there is a model to read shards with: an earlier fit's, or one that some worker has saved."""
        if self._is_sampled and self._learnt is None:
            saved = None if self._kept else self._store.load(LEARNT)
            self._learnt = Learnt.from_bytes(saved, self._table) if saved else self._kept
        if self._learnt:
            self._learning = None
        return self._learnt is not None

    @cached_property
    def _kept(self) -> Learnt | None:
        if self._previous is None:
            return None
        kept = kept_model(self._previous, self._reviews, self._table, self._settings, self._labels)
        return kept if kept and can_read_on(self._previous, self._table, self._store) else None

    def _sampler(self) -> Learning:
        if self._learning is None:
            self._learning = Learning(
                self._reviews,
                self._table[draw_sample(self._table, self._size)] if self._is_sampled else self._table,
                self._settings,
                self._store,
                self._previous,
                self._labels,
                self._threads,
                lambda done, stage: self._report(done * self._learning_part, stage),
                self._fetching,
            )
        return self._learning

    def _learn(self) -> Learnt:
        learning, self._learning = self._sampler(), None
        return learning.finish(self._lineage())

    def _with_sample_noted(self, learnt: Learnt) -> Learnt:
        record, total = learnt.fit.record, self._table.height
        until = self._table.select(pl.max("date")).item()
        record.sample = Sample(reviews=self._size, of=total, until=until, labels=labels_digest(self._labels))
        record.notes.append(
            f"The model was learnt from a sample of {self._size:,} of {total:,} reviews, which favours the latest "
            "ones and small items. It has read every review, and effects and reports count them all."
        )
        return learnt

    def _whole_fit(self) -> Fit:
        fit = self._shards.whole_fit()
        # A kept theme's name may quote words that an edit has taken out of their review.
        return with_own_theme_names(fit) if fit.record.sample and fit.record.sample.edited else fit

    @cached_property
    def _shards(self) -> Shards:
        assert self._learnt is not None
        earlier = self._previous.vectors if self._previous and not self._kept else None
        return Shards(self._learnt.fit, with_held_out(self._table), self._store, earlier)

    @property
    def _learning_part(self) -> float:
        learning = LEARNING_COST * self._size
        return BEFORE_EFFECTS * learning / max(learning + self._table.height - self._size, 1)

    def _report_reading(self, done: float) -> None:
        start = 0.0 if self._kept else self._learning_part
        self._report(start + done * (BEFORE_EFFECTS - start), "Reading every review with the model")

    def _report(self, done: float, stage: str) -> None:
        self._done = max(self._done, done)
        self._progress(self._done, stage)
