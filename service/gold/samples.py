"""Random samples of a dataset for people to label, and what their labels say of a fit."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.gold.agreement import Agreement, GoldKind, agreement
from ...engine.gold.evaluation import Evaluation, evaluate
from ...engine.gold.gold_sets import LABEL_SCHEMA, UNCLASSIFIABLE, Split, sentence_spans, split_of
from ...engine.gold.polarities import to_cell
from ...engine.gold.spelling import aspect_key
from ...engine.result.filters import NO_FILTERS, Filters
from ...engine.text.aspects import check_aspects, seeds_of
from ..datasets.datasets import get_dataset
from ..datasets.reviews import current_versions
from ..fits import fits, reports
from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.names import Name
from ..kit.paging import Page, page_of, page_rows
from ..tables.gold import Entry, Label, Rater, Sample
from ..tables.reviews import Review
from .aspects import seeded_topics, seeds_for, with_borrowed_seeds

MAX_ENTRIES = 5000
MAX_ASPECTS = 30
ENTRY_TEXT = func.substr(Review.text, Entry.start + 1, Entry.stop - Entry.start)


class NewSample(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"unit": "sentence", "size": 200}]})

    name: Name = "Sample"
    unit: Literal["review", "sentence"] = "review"
    size: int = Field(200, ge=2, le=MAX_ENTRIES)
    aspects: list[str] | dict[str, list[str]] | None = Field(
        None, description="Aspect ids, or seed words by id. By default, the seeded topics of `fit`."
    )
    polarity: bool = Field(False, description="Raters also say whether each aspect is a complaint or praise.")
    fit: str | None = Field(None, description="The fit that lends its seed words. By default, the current one.")
    seed: int | None = Field(None, ge=0, lt=2**63, description="Set it to draw the same sample again.")


class Guidance(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"guidance": "Parking is an amenity."}]})

    guidance: str = Field("", max_length=5000, pattern=r"^[^\x00]*$", description="What raters read above each entry.")


class RaterView(BaseModel):
    id: str
    name: str
    labelled: int
    blind: bool = Field(description="False once the rater has opened their disagreements.")


class SampleView(BaseModel):
    id: str
    dataset_id: str
    name: str
    unit: str
    entries: int
    aspects: dict[str, list[str]]
    polarity: bool
    guidance: str
    raters: list[RaterView]
    created_at: datetime


def create_sample(session: Session, dataset_id: str, wanted: NewSample) -> Sample:
    """Every review with text, or nearly every sentence, has the same chance. At most half of the reviews are drawn."""
    aspects = _aspects(session, dataset_id, wanted)
    revision = get_dataset(session, dataset_id).revision
    keys = current_versions(session, dataset_id, as_of=revision).filter(pl.col("characters") > 0)["key"].to_numpy()
    rng = np.random.default_rng(wanted.seed)
    drawn = rng.choice(keys, min(wanted.size, len(keys) // 2), replace=False).tolist()
    found = session.execute(select(Review.key, Review.text).where(Review.key.in_(drawn)).order_by(Review.key)).all()
    texts = pl.Series([text for _, text in found], dtype=pl.String)
    if wanted.unit == "sentence":
        spans = sentence_spans(texts).rows()
    else:
        spans = [(row, 0, len(text)) for row, text in enumerate(texts)]
    if len(spans) < wanted.size:
        raise InputError(
            f"Fits need half of the reviews, which leaves about {len(spans):,} {wanted.unit}s to label. "
            "Ask for fewer, or add reviews."
        )
    chosen = wanted.model_dump(include={"name", "unit", "polarity"})
    sample = Sample(dataset_id=dataset_id, aspects=aspects, revision=revision, **chosen)
    session.add(sample)
    session.flush()
    for number, (row, start, stop) in enumerate(rng.permutation(spans)[: wanted.size].tolist(), 1):
        session.add(Entry(sample_id=sample.id, number=number, review_key=found[row].key, start=start, stop=stop))
    session.flush()
    return sample


def _aspects(session: Session, dataset_id: str, wanted: NewSample) -> dict[str, list[str]]:
    fit_id = wanted.fit or get_dataset(session, dataset_id).current_fit
    if fit_id and fits.get_fit(session, fit_id).dataset_id != dataset_id:
        raise InputError("That fit belongs to another dataset. Name one of this dataset's fits.")
    if isinstance(wanted.aspects, dict):
        seeds = wanted.aspects
    else:
        topics = seeded_topics(session, fit_id)
        seeds = seeds_for(wanted.aspects or [topic.id for topic in topics], topics)
    if not 1 <= len(seeds) <= MAX_ASPECTS or UNCLASSIFIABLE in map(str.lower, seeds):
        raise InputError(f"Name 1 to {MAX_ASPECTS} aspects for the raters. `{UNCLASSIFIABLE}` is always offered.")
    if any(";" in name for name in seeds) or len(set(map(aspect_key, seeds))) < len(seeds):
        raise InputError("Aspect ids must differ by more than case and spacing, and hold no semicolon. Rename one.")
    return seeds_of(check_aspects(seeds))


def get_sample(session: Session, sample_id: str) -> Sample:
    return find(session, Sample, sample_id, "sample")


def describe(session: Session, sample: Sample) -> SampleView:
    return SampleView(
        **{name: getattr(sample, name) for name in SampleView.model_fields if name not in ("entries", "raters")},
        entries=session.execute(select(func.count()).where(Entry.sample_id == sample.id)).scalar_one(),
        raters=list_raters(session, sample.id),
    )


def list_raters(session: Session, sample_id: str, page: Page | None = None) -> list[RaterView]:
    labelled = select(func.count()).where(Label.rater_id == Rater.id).scalar_subquery()
    query = select(Rater.id, Rater.name, Rater.blind, labelled.label("labelled"))
    query = query.where(Rater.sample_id == get_sample(session, sample_id).id)
    return [RaterView(**row._mapping) for row in page_rows(session, query, page, Rater.created_at, Rater.id)]


def list_samples(session: Session, dataset_id: str, page: Page | None = None) -> list[SampleView]:
    query = select(Sample).where(Sample.dataset_id == get_dataset(session, dataset_id).id)
    rows = page_of(session, query, page, Sample.created_at, Sample.id, descending=True)
    return [describe(session, sample) for sample in rows]


def delete_sample(session: Session, sample_id: str) -> None:
    """Its raters, labels and grids go with it."""
    session.execute(delete(Sample).where(Sample.id == get_sample(session, sample_id).id))


def entries(session: Session, sample_id: str) -> pl.DataFrame:
    """entry (its number, as text), review, text and split, in the sample's order."""
    query = select(Entry.number, Review.id, ENTRY_TEXT).join(Review).where(Entry.sample_id == sample_id)
    found = session.execute(query.order_by(Entry.number))
    rows = [(str(number), review, text, split_of(review)) for number, review, text in found]
    return pl.DataFrame(rows, dict(list(LABEL_SCHEMA.items())[:4]), orient="row")


def labels(session: Session, sample_id: str, *, blind: bool = False) -> pl.DataFrame:
    """Every rater's labels, with `LABEL_SCHEMA`. `blind` gives them as they were before any discussion."""
    given = Label.blind_aspects if blind else Label.aspects
    query = select(Entry.number, Rater.name, given, Label.polarities).select_from(Label)
    query = query.join(Entry).join(Rater, Rater.id == Label.rater_id).where(Entry.sample_id == sample_id)
    found = session.execute(query.order_by(Rater.created_at))
    rows = [(str(number), rater, aspects, to_cell(sides, aspects)) for number, rater, aspects, sides in found]
    return with_entries(session, sample_id, rows)


def with_entries(session: Session, sample_id: str, rows: Sequence[tuple[object, ...]]) -> pl.DataFrame:
    """Rows of (entry, rater, aspects, polarities) with their text. Entries whose review was deleted drop out."""
    schema = {name: LABEL_SCHEMA[name] for name in ("entry", "rater", "aspects", "polarities")}
    given = pl.DataFrame(rows, schema, orient="row")
    return entries(session, sample_id).join(given, "entry", maintain_order="left_right")


def sample_agreement(session: Session, sample_id: str, *, blind: bool = False) -> Agreement:
    return agreement(labels(session, get_sample(session, sample_id).id, blind=blind))


def score_fit(
    session: Session,
    fit_id: str,
    sample_id: str,
    kind: GoldKind = "inclusive",
    split: Split | Literal["all"] | None = None,
    mistakes: int | None = None,
    filters: Filters = NO_FILTERS,
) -> Evaluation:
    sample = get_sample(session, sample_id)
    if fits.get_fit(session, fit_id).dataset_id != sample.dataset_id:
        raise ConflictError("The sample and the fit belong to different datasets. Choose a fit of the sample's own.")
    fit, given = reports.open_fit(session, fit_id), labels(session, sample.id)
    if filters:
        given = given.filter(pl.col("review").is_in(reports.open_fit(session, fit_id, filters).reviews["id"].implode()))
        if given.is_empty():
            raise InputError("No labelled review passes this filter. Widen the filter.")
    keywords = with_borrowed_seeds(sample.aspects, seeded_topics(session, fit_id))
    stored = fit.scorer.meaning is not None  # No page may need the encoder.
    return evaluate(fit, given, kind=kind, split=split, keywords=keywords, mistakes=mistakes, stored=stored)
