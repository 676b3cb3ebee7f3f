"""Which labels may correct a fit's reach and gain: those that are still a random sample, and new to the fit."""

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.gold.agreement import gold_set
from ...engine.gold.correction import CorrectedDrivers, corrected_drivers
from ...engine.gold.teaching import has_learnt
from ...engine.result.filters import Filters
from ..datasets.reviews import measure_reviews
from ..fits import cache, fits, reports
from ..tables.gold import Sample
from . import samples
from .fit_labels import corrected_or_checked

LEAST_DRAWN_FROM = 0.9
"""The share of a dataset's reviews that it must have had when a sample was drawn. Later ones had no chance."""


def correct_fit(session: Session, fit_id: str, filters: Filters) -> CorrectedDrivers:
    """By the sample with the most labels that can be used. Raises `InputError`, with the reason, if there is none."""
    row, fit = fits.get_fit(session, fit_id), reports.open_fit(session, fit_id, filters)
    asks = select(Sample).where(Sample.dataset_id == row.dataset_id, Sample.polarity).order_by(Sample.created_at)
    if not (drawn := session.scalars(asks).all()):
        raise InputError("No sample asks for complaints and praise. Draw one with polarity, and have it labelled.")
    fresh = [one for one in drawn if _covers_present_reviews(session, one, row.dataset.reviews)]
    if not fresh:
        raise InputError("Too many reviews have been added since the samples were drawn. Draw a new one.")
    labels = max((_labelled_in_order(session, sample) for sample in fresh), key=lambda one: one["entry"].n_unique())
    if has_learnt(fit):
        labels = labels.filter(~pl.col("review").is_in(list(corrected_or_checked(session, row.dataset_id, fit_id))))
    shown = repr(reports.take_snapshot(session, fit_id))
    key = "corrected", fit_id, row.dataset.deletions, shown, filters, labels.hash_rows().to_numpy().tobytes()
    return cache.get(key, lambda: corrected_drivers(fit, labels))


def _covers_present_reviews(session: Session, sample: Sample, reviews: int) -> bool:
    return measure_reviews(session, sample.dataset_id, as_of=sample.revision)[0] >= LEAST_DRAWN_FROM * reviews


def _labelled_in_order(session: Session, sample: Sample) -> pl.DataFrame:
    """The labels before the first entry that was skipped. The order is random, but what raters skip is not."""
    labels, entries = samples.labels(session, sample.id), samples.entries(session, sample.id)["entry"]
    unbroken = entries.is_in(gold_set(labels)["entry"].implode()).cum_min()
    return labels.filter(pl.col("entry").is_in(entries.filter(unbroken).implode()))
