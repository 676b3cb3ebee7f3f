"""The stored form of a fit: JSON, npz and Parquet parts, in a folder or in the database. Never a pickle."""

import json
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from ..core.annotations import PER_REVIEW, THEMED_SCHEMA, Annotations, index_from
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
from ..core.mapped import joined_table, mapped_array, mapped_table, scratch_file
from ..core.record import Record
from ..meaning.labeller import Meaning
from ..meaning.reader import StoredVectors
from ..meaning.themes import ThemeModel
from ..predictors.learning import Learner
from ..predictors.subrating_model import SubratingModel
from ..predictors.valence import Valence
from ..reading.table import HAS_TEXT
from ..text.vocabulary import Vocabulary
from .earlier_formats import mentions_from_format_1, record_from_format_1
from .fit import Fit
from .scorer import Scorer

FORMAT = 2
MODEL_FILE = "model.zip"
VECTORS, THEMED, INDEX = "vectors.npz", "themed.parquet", "index.npz"
SCORER_PARTS = ("record.json", "scorer.npz")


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
    vectors = {VECTORS: npz_writer(record_arrays(fit.vectors))} if fit.vectors else {}
    record = json.dumps({"format": FORMAT, "record": fit.record.model_dump(mode="json")}).encode()
    return {
        "record.json": lambda file: file.write(record),
        "scorer.npz": npz_writer(arrays),
        "draws.npz": npz_writer(fit.draws),
        "rows.parquet": _parquet_writer(fit.reviews.select("id", "held_out", "language")),
        "rows.npz": npz_writer({name: getattr(fit.annotations, name) for name in PER_REVIEW}),
        "mentions.parquet": _parquet_writer(fit.annotations.mentions),
        THEMED: _parquet_writer(fit.annotations.themed),
        **({INDEX: npz_writer(fit.annotations.index_arrays())} if fit.annotations.index else {}),
        **vectors,
    }


def record_from_parts(parts: Parts) -> Record:
    document = json.load(_rewound(parts["record.json"]))
    if document["format"] > FORMAT:
        raise InputError(
            f"This model was saved in format {document['format']}, and this release reads up to format {FORMAT}. "
            "Upgrade whystars to open it."
        )
    return Record.model_validate(
        record_from_format_1(document["record"]) if document["format"] == 1 else document["record"]
    )


def scorer_from_parts(parts: Parts) -> Scorer:
    record, arrays = record_from_parts(parts), _arrays(parts["scorer.npz"])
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


def from_parts(parts: Parts, table: pl.DataFrame) -> Fit:
    """Join the parts to their reviews by id. Reviews that `table` lacks drop out, and it gives the textless."""
    rows = _table(parts["rows.parquet"])
    record, table = record_from_parts(parts), table.drop("held_out", "language", strict=False)
    mentions = _table(parts["mentions.parquet"])
    themed = _table(parts[THEMED]) if record.themes else THEMED_SCHEMA.to_frame()
    index = index_from(_arrays(parts[INDEX]) if INDEX in set(parts) else {})
    annotations = Annotations(mentions, themed=themed, index=index, **_arrays(parts["rows.npz"]))
    is_textless = ~HAS_TEXT & ~pl.col("id").is_in(rows["id"].implode())
    if (textless := table.filter(is_textless)).height:
        table = table.filter(~is_textless)
    if not table["id"].equals(rows["id"]):
        kept = np.flatnonzero(rows["id"].is_in(table["id"].implode()).to_numpy())
        record.removed_reviews += rows.height - len(kept)
        rows, annotations = rows[kept], annotations.take(kept)
        table = rows.select("id").join(table, on="id", how="left", maintain_order="left", validate="1:1")
    if json.load(_rewound(parts["record.json"]))["format"] == 1:
        annotations = replace(annotations, mentions=mentions_from_format_1(annotations.mentions, table["text"]))
    reviews = table.hstack(rows.drop("id")).rechunk()  # Earlier releases stored no language, so `Fit` detects it.
    vectors = record_from_arrays(StoredVectors, _arrays(parts[VECTORS])) if VECTORS in set(parts) else None
    draws, scorer = _arrays(parts["draws.npz"]), scorer_from_parts(parts)
    return Fit(record, reviews, annotations, draws, scorer, vectors, textless=textless)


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


def load(folder: str | PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` or `whystars fit` wrote."""
    parts = _SavedParts(folder)
    record_from_parts(parts)
    return from_parts(parts, joined_table(_table(parts["reviews.parquet"]).iter_slices()))


def load_scorer(folder: str | PathLike[str]) -> Scorer:
    """The model alone, which is quick however many reviews it was fitted on."""
    return scorer_from_parts(_SavedParts(folder))


class _SavedParts(Parts):
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.path = Path(folder) / MODEL_FILE
        if not self.path.is_file():
            raise InputError(f"{folder} holds no saved model. Name the folder that `whystars fit --out` wrote.")

    def __getitem__(self, name: str) -> IO[bytes]:
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(name) as part:
                shutil.copyfileobj(part, copy := scratch_file())
                return copy
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.path} is damaged or cannot be read. Restore it, or fit again.") from error

    def __iter__(self) -> Iterator[str]:
        with zipfile.ZipFile(self.path) as archive:
            return iter(archive.namelist())

    def __len__(self) -> int:
        return sum(1 for _ in self)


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
