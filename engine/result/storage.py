"""The stored form of a fit: JSON, npz and Parquet parts, in a folder or in the database. Never a pickle."""

import json
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from ..core.annotations import THEMED_SCHEMA, Annotations, index_from
from ..core.arrays import (
    Arrays,
    Writer,
    npz_writer,
    prefixed,
    record_arrays,
    record_from_arrays,
    under,
)
from ..core.errors import InputError
from ..core.mapped import (
    in_one_chunk,
    joined_table,
    mapped_array,
    mapped_filter,
    mapped_rows,
    mapped_table,
)
from ..core.record import Record
from ..core.scratch import scratch_file
from ..meaning.labeller import Meaning
from ..meaning.reader import StoredVectors
from ..meaning.themes import ThemeModel
from ..predictors.learning import Learner
from ..predictors.subrating_model import SubratingModel
from ..predictors.valence import Valence
from ..reading.table import split_textless
from ..text.vocabulary import Vocabulary
from .earlier_formats import mentions_from_format_1, record_from_format_1
from .fit import Fit, matching_rows
from .scorer import Scorer
from .stored_blocks import joined_rows, joined_vectors, row_writers, vector_writers

FORMAT = 3
MODEL_FILE = "model.zip"
RECORD, SCORER = "record.json", "scorer.npz"
ROWS, VECTORS = "rows", "vectors"
"""The folders of the parts that come in blocks."""


Parts = Mapping[str, IO[bytes]]
"""By name. Each can be read again from its start."""


def writers(fit: Fit) -> dict[str, Writer]:
    """By part. They write everything but the reviews themselves, of which only the ids are kept."""
    scorer = fit.scorer
    arrays = prefixed("parameters", scorer.parameters)
    for name in ("vocabulary", "valence", "learner", "subratings"):
        if (component := getattr(scorer, name)) is not None:
            arrays |= prefixed(name, component.to_arrays())
    if scorer.meaning:
        arrays |= prefixed("meaning", record_arrays(scorer.meaning))
    if scorer.themes:
        arrays |= prefixed("themes", record_arrays(scorer.themes))
    blocks = {ROWS: row_writers(fit), VECTORS: vector_writers(fit.vectors)}
    counts = {folder: len(found) for folder, found in blocks.items()}
    record = json.dumps({"format": FORMAT, "record": fit.record.model_dump(mode="json"), "blocks": counts}).encode()
    return {
        RECORD: lambda file: file.write(record),
        SCORER: npz_writer(arrays),
        "draws.npz": npz_writer(fit.draws),
        **{_block_name(folder, at): write for folder, found in blocks.items() for at, write in enumerate(found)},
    }


def can_be_shared(part: str) -> bool:
    """Whether a re-fit that keeps the model may have a part of this kind with the same bytes."""
    return part == SCORER or part.startswith((f"{ROWS}/", f"{VECTORS}/"))


def _block_name(folder: str, number: int) -> str:
    return f"{folder}/{number}.npz"


def record_from_parts(parts: Parts) -> Record:
    document = json.load(_rewound(parts[RECORD]))
    if document["format"] > FORMAT:
        raise InputError(
            f"This model was saved in format {document['format']}, and this release reads up to format {FORMAT}. "
            "Upgrade whystars to open it."
        )
    return Record.model_validate(
        record_from_format_1(document["record"]) if document["format"] == 1 else document["record"]
    )


def scorer_from_parts(parts: Parts) -> Scorer:
    record, arrays = record_from_parts(parts), _arrays(parts[SCORER])
    optional = "learner", "subratings", "meaning", "themes"
    learner, subratings, meaning, themes = (under(name, arrays) for name in optional)
    return Scorer(
        record.settings.model,
        tuple(topic.id for topic in record.topics),
        Vocabulary.from_arrays(under("vocabulary", arrays)),
        under("parameters", arrays),
        Valence.from_arrays(under("valence", arrays)),
        Learner.from_arrays(learner) if learner else None,
        SubratingModel.from_arrays(subratings) if subratings else None,
        record_from_arrays(Meaning, meaning) if meaning else None,
        record_from_arrays(ThemeModel, themes) if themes else None,
        tuple(theme.id for theme in record.themes),
    )


def from_parts(parts: Parts, table: pl.DataFrame, *, with_vectors: bool = True) -> Fit:
    """Join the parts to their reviews by id. Reviews that `table` lacks drop out, and it gives the textless."""
    record, table = record_from_parts(parts), table.drop("held_out", "language", strict=False)
    document = json.load(_rewound(parts[RECORD]))
    rows, annotations, vectors = (
        _from_blocks(parts, document["blocks"], with_vectors)
        if document["format"] > 2
        else _from_whole_parts(parts, record)
    )
    textless = split_textless(table)[1]
    if textless.height:
        fitted = rows["id"].filter(rows["id"].is_in(textless["id"].implode()))
        textless = mapped_filter(textless, ~textless["id"].is_in(fitted.implode()))
    if not table["id"].equals(rows["id"]):
        place = matching_rows(rows, table, ["id"])
        if len(kept := np.flatnonzero(place >= 0)) < rows.height:
            record.removed_reviews += rows.height - len(kept)
            rows, annotations = mapped_rows(rows, kept), annotations.take(kept)
        table = mapped_rows(table, place[kept])
    if document["format"] == 1:
        annotations = replace(annotations, mentions=mentions_from_format_1(annotations.mentions, table["text"]))
    reviews = in_one_chunk(table.hstack(rows.drop("id")))  # Earlier releases stored no language, so `Fit` detects it.
    draws, scorer = _arrays(parts["draws.npz"]), scorer_from_parts(parts)
    return Fit(record, reviews, annotations, draws, scorer, vectors, textless=textless)


def _from_blocks(
    parts: Parts, counts: Mapping[str, int], with_vectors: bool
) -> tuple[pl.DataFrame, Annotations, StoredVectors | None]:
    def blocks(folder: str) -> Iterator[Arrays]:
        return (_arrays(parts[_block_name(folder, number)]) for number in range(counts[folder]))

    return *joined_rows(blocks(ROWS)), joined_vectors(blocks(VECTORS)) if with_vectors else None


def _from_whole_parts(parts: Parts, record: Record) -> tuple[pl.DataFrame, Annotations, StoredVectors | None]:
    """Formats 1 and 2 have no blocks."""
    themed = _table(parts["themed.parquet"]) if record.themes else THEMED_SCHEMA.to_frame()
    index = index_from(_arrays(parts["index.npz"]) if "index.npz" in set(parts) else {})
    annotations = Annotations(
        _table(parts["mentions.parquet"]), themed=themed, index=index, **_arrays(parts["rows.npz"])
    )
    vectors = record_from_arrays(StoredVectors, _arrays(parts["vectors.npz"])) if "vectors.npz" in set(parts) else None
    return _table(parts["rows.parquet"]), annotations, vectors


@contextmanager
def writing_to(folder: str | PathLike[str]) -> Iterator[None]:
    """Make the folder, and turn a failure to write there into one message."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error


def save(fit: Fit, folder: str | PathLike[str]) -> None:
    """Write to a temporary file and then rename it, so that a failure leaves an earlier model whole."""
    target = Path(folder) / MODEL_FILE
    draft = target.with_suffix(".part")
    with writing_to(folder):
        try:
            with zipfile.ZipFile(draft, "w") as archive:
                for name, write in (writers(fit) | {"reviews.parquet": _parquet_writer(fit.every_review)}).items():
                    with archive.open(name, "w", force_zip64=True) as file:
                        write(file)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def load(folder: str | PathLike[str], *, with_vectors: bool = True) -> Fit:
    """Open a fit that `Fit.save` or `whystars fit` wrote. Its vectors serve a re-fit, and no report needs them."""
    with closing(_SavedParts(folder)) as parts:
        record_from_parts(parts)
        return from_parts(
            parts, joined_table(_table(parts["reviews.parquet"]).iter_slices()), with_vectors=with_vectors
        )


def load_scorer(folder: str | PathLike[str]) -> Scorer:
    """The model alone, which is quick however many reviews it was fitted on."""
    with closing(_SavedParts(folder)) as parts:
        return scorer_from_parts(parts)


class _SavedParts(Parts):
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.path = Path(folder) / MODEL_FILE
        if not self.path.is_file():
            raise InputError(f"{folder} holds no saved model. Name the folder that `whystars fit --out` wrote.")
        with self._reading():
            self._archive = zipfile.ZipFile(self.path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.path} is damaged or cannot be read. Restore it, or fit again.") from error

    def __getitem__(self, name: str) -> IO[bytes]:
        with self._reading(), self._archive.open(name) as part:
            shutil.copyfileobj(part, copy := scratch_file())
            return copy

    def __iter__(self) -> Iterator[str]:
        return iter(self._archive.namelist())

    def __len__(self) -> int:
        return len(self._archive.namelist())

    def close(self) -> None:
        self._archive.close()


def _parquet_writer(table: pl.DataFrame) -> Writer:
    return lambda file: table.write_parquet(file, compression="lz4")


def _rewound(part: IO[bytes]) -> IO[bytes]:
    part.seek(0)
    return part


def _table(part: IO[bytes]) -> pl.DataFrame:
    data = _rewound(part).read()
    return mapped_table(pl.read_parquet(data, columns=[name]).to_series() for name in pl.read_parquet_schema(data))


def _arrays(part: IO[bytes]) -> Arrays:
    """Only one large array is in memory at a time."""
    with np.load(_rewound(part), allow_pickle=False) as stored:
        return {name: mapped_array(stored[name]) for name in stored}
