"""A grid of priors and seed weights, ranked on one split of a gold set and reported on the other."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event
from typing import Annotated, Any, Literal, Self

import polars as pl
import polars.selectors as cs
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..core.errors import InputError
from ..core.machine import thread_count
from ..core.progress import Progress
from ..core.report import Estimate, Report
from ..core.settings import MAX_TOPICS, FitSettings, GivenAspects, Prior
from ..fitting.run import fit_reviews
from ..gold.agreement import GoldKind, read_gold
from ..gold.evaluation import MethodScore, evaluate
from ..gold.gold_sets import GoldSource, read_labels
from ..gold.teaching import hold_out
from ..reading import read_reviews
from ..reading.table import SUBRATING, Reviews
from .fitting import aspects_setting, encoder_setting

MAX_CELLS = 500


class GridSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Literal["seeded-lda", "aspects"] = "seeded-lda"
    aspects: str | GivenAspects | None = Field(None, description="A built-in pack, or each aspect by its id.")
    encoder: str | None = Field(None, min_length=1, description=FitSettings.model_fields["encoder"].description)
    topics: int | None = Field(None, ge=2, le=MAX_TOPICS)
    sweeps: int = Field(200, ge=1, le=100_000)
    seed: int = Field(0, ge=0, lt=2**63)
    share_priors: list[Prior] = Field([0.01, 0.2, 1.5], min_length=1, description="The paper's alpha.")
    word_priors: list[Prior] = Field([0.1, 1.0, 10.0], min_length=1, description="The paper's delta.")
    seed_weights: list[Annotated[float, Field(ge=0, le=100)]] = Field(
        [0.03, 0.1], min_length=1, description="seeded-lda only: shares of the number of reviews."
    )
    kind: GoldKind = "inclusive"
    measure: Literal["accuracy", "macro_f1"] = Field("macro_f1", description="What ranks the cells.")

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if (cells := len(self.share_priors) * len(self.word_priors) * len(self.seed_weights)) > MAX_CELLS:
            raise ValueError(f"The grid has {cells:,} cells and the limit is {MAX_CELLS}. Give fewer values")
        return self

    def cells(self) -> list[FitSettings]:
        weights: Sequence[float | None] = sorted(set(self.seed_weights)) if self.model == "seeded-lda" else [None]
        shared = self.model_dump(include={"model", "aspects", "encoder", "topics", "sweeps", "seed"})
        return [
            FitSettings(**shared, chains=1, use_rating=False, share_prior=share, word_prior=word, seed_weight=weight)
            for weight, word, share in itertools.product(
                weights, sorted(set(self.word_priors)), sorted(set(self.share_priors))
            )
        ]


class CellResult(BaseModel):
    settings: FitSettings
    train: MethodScore
    test: list[MethodScore] = Field(description="The model, then the two baselines.")
    sampling_seconds: float


class GridRow(BaseModel):
    rank: int
    share_prior: float | None
    word_prior: float | None
    seed_weight: float | None
    train: float = Field(description="The measure on the training split, which decides the rank.")
    test: Estimate = Field(description="The measure on the test split.")
    sampling_seconds: float


class GridReport(Report):
    settings: GridSettings
    cells: list[GridRow]
    best: FitSettings | None = Field(description="The settings of the first cell.")
    methods: list[MethodScore] = Field(description="The first cell and the baselines, on the test split.")


def check_splits(labels: pl.DataFrame, kind: GoldKind) -> None:
    read_gold(labels, kind, "train")
    read_gold(labels, kind, "test")


def run_cell(
    reviews: Reviews, labels: pl.DataFrame, kind: GoldKind, cell: FitSettings, progress: Progress
) -> CellResult:
    """Fit one cell on one thread without any labelled review, and score it on both splits."""
    bare = replace(reviews, table=reviews.table.drop(cs.starts_with(SUBRATING)))
    fit = fit_reviews(hold_out(bare, labels), cell, threads=1, progress=progress)
    return CellResult(
        settings=cell,
        train=evaluate(fit, labels, kind=kind, split="train", mistakes=0).methods[0],
        test=evaluate(fit, labels, kind=kind, split="test", mistakes=0).methods,
        sampling_seconds=fit.record.sampling_seconds,
    )


def rank_cells(settings: GridSettings, results: Sequence[CellResult]) -> GridReport:
    ranked = sorted(results, key=lambda result: -getattr(result.train, settings.measure).value)
    rows = [
        GridRow(
            rank=rank,
            **result.settings.model_dump(include={"share_prior", "word_prior", "seed_weight"}),
            train=getattr(result.train, settings.measure).value,
            test=getattr(result.test[0], settings.measure),
            sampling_seconds=result.sampling_seconds,
        )
        for rank, result in enumerate(ranked, 1)
    ]
    best = next(iter(ranked), None)
    return GridReport(
        settings=settings, cells=rows, best=best.settings if best else None, methods=best.test if best else []
    )


def search_grid(
    source: Any,
    gold: GoldSource,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> GridReport:
    """Run every cell, `threads` at a time. `source` is what `read_reviews` takes; `settings` are `GridSettings`."""
    threads = thread_count(threads)
    settings["aspects"] = aspects_setting(settings.get("aspects"))
    settings["encoder"] = encoder_setting(settings.get("encoder"))
    try:
        grid = GridSettings(**{name: value for name, value in settings.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The grid's {next(iter(first['loc']), 'size')} cannot be used. {first['msg']}.") from error
    labels = read_labels(gold)
    check_splits(labels, grid.kind)
    reviews = source if isinstance(source, Reviews) else read_reviews(source, rating="none", date="none")
    cells, results, stopped = grid.cells(), [], Event()

    def stop_with_the_rest(fraction: float, stage: str) -> None:
        if stopped.is_set():
            raise InterruptedError

    pool = ThreadPoolExecutor(threads)
    try:
        for result in pool.map(lambda cell: run_cell(reviews, labels, grid.kind, cell, stop_with_the_rest), cells):
            results.append(result)
            if progress:
                progress(len(results) / len(cells), f"{len(results)} of {len(cells)} models")
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    return rank_cells(grid, results)
