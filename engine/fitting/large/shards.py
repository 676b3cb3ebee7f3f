"""Reads the reviews that a model did not learn from. Each shard is a task of its own, and is saved when it is done."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from ...core.annotations import Annotations
from ...core.arrays import Array, pack, record_arrays, record_from_arrays, unpack
from ...core.mapped import mapped_filter, mapped_table
from ...meaning.reader import StoredVectors
from ...reading.table import has_synthetic
from ...result.fit import Fit
from ...result.scorer import Scorer
from ...sampling.loop import Checkpoints
from ...text.corpus import uses_terms
from ...text.labelling import SplitTexts
from ..meaning import CHECKPOINT as VECTORS

SHARD_REVIEWS = 10_000
MOST_VECTORS = 150_000
"""A fit keeps no more shards' vectors once it has so many. They only save a re-fit some time."""


def is_shard(task: str) -> bool:
    return task.startswith("shard-")


class Shards:
    """Shard n is the rows of the table from n × `SHARD_REVIEWS` on, less those that the fit has already read."""

    def __init__(self, fit: Fit, table: pl.DataFrame, store: Checkpoints, earlier: StoredVectors | None) -> None:
        """`table` holds the reviews with text, and says which are `held_out`. `earlier` is from an earlier fit."""
        self._fit, self._table, self._store, self._earlier = fit, table, store, earlier
        self._known_row = fit.rows_of(table)
        numbers = np.unique(np.flatnonzero(self._known_row < 0) // SHARD_REVIEWS).tolist()
        self._numbers = {f"shard-{number}": number for number in numbers}
        self._unread = list(self._numbers)

    def pending(self) -> list[str]:
        self._unread = [name for name in self._unread if self._store.load(name) is None]
        return list(self._unread)

    def advance(self, names: Sequence[str], threads: int, report: Callable[[float], None]) -> None:
        """Read those of these shards that are still pending. `report` gets the share of all shards that is done."""
        with ThreadPoolExecutor(threads, "shard") as pool:
            for name in names:
                if name in self._unread and self._store.load(name) is None:
                    self._read(name, pool, threads, lambda part: report(self._share_done(part)))
                    self._unread.remove(name)

    def whole_fit(self) -> Fit:
        """The fit over every row of the table, once no shard is pending. Its effects are still to be drawn."""
        fit, languages = self._fit, list[pl.Series]()
        annotations = Annotations.concat(self._blocks(languages))
        wordless = sum(json.loads(self._saved(name))["wordless"] for name in self._numbers) - self._outdated_wordless()
        facts = {"wordless_reviews": fit.record.wordless_reviews + wordless, "synthetic": has_synthetic(self._table)}
        record = fit.record.model_copy(update=facts)
        table = self._table.with_columns(*mapped_table([pl.concat(languages, rechunk=False)]))
        return Fit(record, table, annotations, fit.draws, fit.scorer, self._vectors())

    def _outdated_wordless(self) -> int:
        """The fit's count includes the earlier versions of edited reviews, which the shards have counted afresh."""
        scorer, is_outdated = self._fit.scorer, np.ones(self._fit.reviews.height, bool)
        is_outdated[self._known_row[self._known_row >= 0]] = False
        batches = self._fit.reviews.select("text").filter(is_outdated).iter_slices(scorer.batch_reviews)
        return sum(_wordless(scorer, scorer.split(batch["text"])) for batch in batches)

    def _share_done(self, of_this_shard: float) -> float:
        return 1 - (len(self._unread) - of_this_shard) / len(self._numbers)

    def _rows(self, number: int) -> Array:
        return np.arange(number * SHARD_REVIEWS, min((number + 1) * SHARD_REVIEWS, self._table.height))

    def _saved(self, name: str) -> bytes:
        data = self._store.load(name)
        assert data is not None
        return data

    def _read(self, name: str, pool: ThreadPoolExecutor, threads: int, report: Callable[[float], None]) -> None:
        rows, scorer = self._rows(self._numbers[name]), self._fit.scorer
        table = self._table[rows[self._known_row[rows] < 0]]
        if scorer.meaning:
            source = scorer.meaning.reader.open(threads)
            source.remember(self._fit.vectors, self._earlier)
            scorer = replace(scorer, source=source)
        batches, results = list(table.iter_slices(scorer.batch_reviews)), []
        for result in pool.map(lambda batch: _read_batch(scorer, batch), batches):
            results.append(result)
            report(len(results) / len(batches))
        parts, languages, wordless = zip(*results, strict=True)
        self._store.save(f"{name}-annotations", pack(Annotations.concat(parts).to_arrays()))
        if scorer.source:
            self._store.save(f"{name}-{VECTORS}", pack(record_arrays(scorer.source.used())))
        self._store.save(f"{name}-languages", json.dumps(pl.concat(languages).to_list()).encode())
        # This is saved last, since it marks the shard as done.
        self._store.save(name, json.dumps({"wordless": sum(wordless)}).encode())

    def _blocks(self, languages: list[pl.Series]) -> Iterator[Annotations]:
        """The annotations of each shard's rows, known or newly read. Their languages are appended to the list."""
        fit, is_unread = self._fit, self._known_row < 0
        copied_row = np.full(self._table.height, -1, np.int32)
        copied_row[is_unread] = fit.rows_of(mapped_filter(self._table.select("text"), is_unread), ["text"])
        for number in range(-(-self._table.height // SHARD_REVIEWS)):
            rows, name = self._rows(number), f"shard-{number}"
            known, is_known = self._known_row[rows], self._known_row[rows] >= 0
            block, language = fit.annotations.take(known[is_known]), fit.reviews["language"].gather(known[is_known])
            if not is_known.all():
                read = Annotations.from_arrays(unpack(self._saved(f"{name}-annotations")))
                read = read.with_answers_of(fit.annotations, copied_row[rows[~is_known]])
                order = np.argsort(np.argsort(~is_known, kind="stable"))
                block = Annotations.concat([block, read]).take(order)
                detected = pl.Series(json.loads(self._saved(f"{name}-languages")), dtype=pl.String)
                language = language.append(detected).gather(order)
            languages.append(language)
            yield block

    def _vectors(self) -> StoredVectors | None:
        vectors = self._fit.vectors
        for name in self._numbers:
            if vectors is None or len(vectors.hashes) >= MOST_VECTORS:
                break
            if data := self._store.load(f"{name}-{VECTORS}"):  # A deletion of reviews removes these at once.
                vectors = vectors.joined(record_from_arrays(StoredVectors, unpack(data)))
        return vectors


def _read_batch(scorer: Scorer, batch: pl.DataFrame) -> tuple[Annotations, pl.Series, int]:
    """The reviews' annotations and languages, and how many have no usable word."""
    texts = scorer.split(batch["text"])
    return scorer.annotate_batch(batch, texts), texts.languages, _wordless(scorer, texts)


def _wordless(scorer: Scorer, texts: SplitTexts) -> int:
    return int((~uses_terms(texts.tokens, scorer.vocabulary)).sum())
