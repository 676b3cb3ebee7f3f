"""Samples, their labels, corrections, spot checks and grids. They hold offsets into reviews, never text."""

from typing import Annotated, Any

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .jobs import Job
from .reviews import Key

SampleId = Annotated[str, mapped_column(ForeignKey("gold_samples.id", ondelete="CASCADE"), index=True)]
ReviewKey = Annotated[int, mapped_column(Key, ForeignKey("reviews.key", ondelete="CASCADE"), index=True)]


class Sample(Base):
    __tablename__ = "gold_samples"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    name: Mapped[str]
    unit: Mapped[str]
    aspects: Mapped[dict[str, Any]]
    """Seed words by aspect id."""
    guidance: Mapped[str] = mapped_column(default="")
    polarity: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether raters also say which aspects are complaints and which are praise."""
    revision: Mapped[int | None]
    """The dataset's, when the sample was drawn. The first release did not note it."""


class Entry(Base):
    __tablename__ = "gold_entries"
    __table_args__ = (UniqueConstraint("sample_id", "number"),)

    id: Mapped[Id]
    sample_id: Mapped[SampleId]
    number: Mapped[int]
    review_key: Mapped[ReviewKey]
    start: Mapped[int]
    stop: Mapped[int]


class Rater(Base):
    __tablename__ = "gold_raters"
    __table_args__ = (UniqueConstraint("sample_id", "name"),)

    id: Mapped[Id]
    sample_id: Mapped[SampleId]
    created_at: Mapped[Created]
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    blind: Mapped[bool] = mapped_column(default=True)
    """False once the rater has seen the others' labels."""

    sample: Mapped[Sample] = relationship(lazy="joined", innerjoin=True)


class Label(Base):
    __tablename__ = "gold_labels"

    rater_id: Mapped[str] = mapped_column(ForeignKey("gold_raters.id", ondelete="CASCADE"), primary_key=True)
    entry_id: Mapped[str] = mapped_column(
        ForeignKey("gold_entries.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    aspects: Mapped[list[str]]
    blind_aspects: Mapped[list[str]]
    """The last answer given before the rater saw the others'."""
    polarities: Mapped[dict[str, Any] | None]
    """By aspect, if the sample asks for them."""


class Correction(Base):
    __tablename__ = "corrections"
    __table_args__ = (UniqueConstraint("review_key", "start"),)

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    review_key: Mapped[ReviewKey]
    start: Mapped[int]
    stop: Mapped[int]
    aspects: Mapped[list[str]]
    asked: Mapped[list[str]]
    """The aspects that there were to choose from."""


class SpotCheckRow(Base):
    __tablename__ = "spot_checks"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    fit_id: Mapped[str | None] = mapped_column(ForeignKey("fits.id", ondelete="SET NULL"), index=True)
    """The only fit that it scores. Its answers go on teaching after that fit is deleted."""
    created_at: Mapped[Created]
    subject: Mapped[str]
    is_theme: Mapped[bool]
    claim: Mapped[str]
    parts: Mapped[list[str]]
    """The subject's id and those that were merged into it."""
    topics: Mapped[list[str]]
    """Those that the answers teach."""


class SpotSentence(Base):
    __tablename__ = "spot_sentences"

    check_id: Mapped[str] = mapped_column(ForeignKey("spot_checks.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    review_key: Mapped[ReviewKey]
    start: Mapped[int]
    stop: Mapped[int]
    sentence_start: Mapped[int]
    sentence_stop: Mapped[int]
    answer: Mapped[str | None]


class Grid(Base):
    __tablename__ = "grids"

    id: Mapped[Id]
    sample_id: Mapped[SampleId]
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Created]
    settings: Mapped[dict[str, Any]]
    revision: Mapped[int]
    labels: Mapped[dict[str, Any]]
    """The gold set when the grid was asked for, by entry number, so that every cell is judged alike."""

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class GridCell(Base):
    __tablename__ = "grid_cells"

    grid_id: Mapped[str] = mapped_column(ForeignKey("grids.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    result: Mapped[dict[str, Any]]
