"""Fits, and their posterior summaries as plain tables for an analyst's own SQL."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .datasets import Dataset
from .jobs import Job


class FitRow(Base):
    __tablename__ = "fits"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Created]
    origin: Mapped[str] = mapped_column(default="manual")
    settings: Mapped[dict[str, Any]]
    revision: Mapped[int]
    """The dataset's revision when the fit was asked for, which names its exact reviews."""
    deletions: Mapped[int] = mapped_column(default=0, server_default="0")
    """The dataset's `deletions` when these results were stored.

    If that has risen since, they may hold deleted words.
    """
    previous_id: Mapped[str | None] = mapped_column(ForeignKey("fits.id", ondelete="SET NULL"))
    """The fit that a warm re-fit started from."""
    pinned: Mapped[bool] = mapped_column(default=False)
    lasting_ids: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    """For a fit of release 0.2, which reused ids: by topic id, a list of the dataset's ids that it stands for."""
    restored_aspects: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    """By topic id, the `Aspect` to go back to, where it was fitted with edited seeds that were later withdrawn."""

    # The rest is null until the fit has succeeded.
    version: Mapped[str | None]
    reviews: Mapped[int | None]
    verdict: Mapped[str | None]
    rmse: Mapped[float | None]
    r2: Mapped[float | None]
    passed_over: Mapped[str | None]
    """Why it did not become the current fit."""
    read_revision: Mapped[int | None]
    """The dataset's revision up to which a job has read newer reviews with this fit's encoder.

    Null for a fit from words alone, which is quick enough to score them when a report asks.
    """

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    dataset: Mapped[Dataset] = relationship()


class OfFit:
    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True, sort_order=-2)
    topic: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)


class FitTopic(OfFit, Base):
    __tablename__ = "fit_topics"

    name: Mapped[str]
    share: Mapped[float | None]


class FitWord(OfFit, Base):
    __tablename__ = "fit_words"

    rank: Mapped[int] = mapped_column(primary_key=True)
    word: Mapped[str]


class FitDriver(OfFit, Base):
    __tablename__ = "fit_drivers"

    kind: Mapped[str] = mapped_column(primary_key=True)
    stars: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]
    reach: Mapped[float | None]


class FitState(OfFit, Base):
    __tablename__ = "fit_states"

    state: Mapped[str] = mapped_column(primary_key=True)
    reviews: Mapped[int]
    share: Mapped[float | None]
    sentiment: Mapped[float | None]
