"""With the real encoder, a fit that learns from a sample and reads the rest in shards."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.stored import assert_same
from whystars.engine.core.holdout import text_hashes
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.fitting import meaning
from whystars.engine.fitting.large import shards
from whystars.engine.fitting.large.sample import draw_sample
from whystars.engine.fitting.meaning import clause_batches
from whystars.engine.fitting.run import FitRun
from whystars.engine.meaning import reader
from whystars.engine.sampling.loop import MemoryCheckpoints


def test_another_worker_reads_shards_as_score_does_and_the_encoder_reads_few_of_their_clauses(monkeypatch):
    for name, value in {"ENCODED_CLAUSES": 700, "DOUBTED_CLAUSES": 200, "ENCODED_PER_ROOT": 1}.items():
        monkeypatch.setattr(reader, name, value)
    monkeypatch.setattr(shards, "SHARD_REVIEWS", 1_500)
    reviews, store = whystars.read_reviews(whystars.demo_reviews(3_000)), MemoryCheckpoints()
    settings = whystars.FitSettings(encoder=DEFAULT_ENCODER, aspects="hotels", sample=1_000, chains=1, sweeps=40)
    fit = FitRun(reviews, settings, checkpoints=store).finish()
    assert fit.scorer.meaning.reader.student
    clauses = pl.concat(clause_batches(fit.scorer.split(reviews.table["text"]))).unique()
    assert len(clauses) > 2_500
    assert np.isin(text_hashes(clauses), fit.vectors.hashes).sum() == pytest.approx(700 + 200, rel=0.2)

    del store["shard-1"]
    assert_same(FitRun(reviews, settings, checkpoints=store).finish(), fit)
    texts = reviews.table["text"]
    others = np.flatnonzero(~texts.is_in(texts.gather(draw_sample(reviews.table, 1_000)).implode()).to_numpy())
    expected = fit.scorer.annotate(reviews.table[others])
    assert expected.themed.height > 1_000
    assert fit.annotations.take(others).themed.equals(expected.themed)
    reviews_by_theme = fit.annotations.themed.unique(["review", "theme"])["theme"].value_counts()["count"]
    assert sum(theme.rated_reviews for theme in fit.record.themes) == pytest.approx(0.9 * reviews_by_theme.sum(), 0.05)

    # A re-fit that keeps the model does not go on quoting words that were edited out of the reviews.
    name = min(fit.record.themes, key=lambda theme: (theme.name.startswith("Theme"), theme.rated_reviews)).name
    is_quoted = pl.col("text").str.to_lowercase().str.contains(name.lower(), literal=True)
    edited = reviews.table.with_columns(text=pl.when(is_quoted).then(pl.lit("Removed.")).otherwise("text"))
    fit.record.verdict.level = "trusted"
    refit = FitRun(replace(reviews, table=edited), settings, previous=fit).finish()
    assert refit.record.sample.edited > 0
    assert name not in [theme.name for theme in refit.record.themes]


def test_a_refit_keeps_its_model_only_if_it_can_read_the_new_reviews(monkeypatch):
    def unavailable(*_):
        raise whystars.EncoderUnavailableError("The hub is down.")

    more = whystars.read_reviews(whystars.demo_reviews(1_230).sample(fraction=1, shuffle=True, seed=0))
    reviews, begun = replace(more, table=more.table.head(1_200)), MemoryCheckpoints()
    settings = whystars.FitSettings(encoder=DEFAULT_ENCODER, aspects="hotels", sample=1_000, chains=1, sweeps=40)
    fit = FitRun(reviews, settings).finish()
    fit.record.verdict.level = "trusted"
    assert FitRun(more, settings, previous=fit, checkpoints=begun).pending() == ["shard-0"]

    for module in (reader, meaning):
        monkeypatch.setattr(module, "open_encoder", unavailable)
    assert FitRun(reviews, settings, previous=fit).finish().record.sample.inherited
    record = FitRun(more, settings, previous=fit).finish().record
    assert (record.sample.inherited, record.encoder, record.encoder_problem) == (False, None, "The hub is down.")
    with pytest.raises(whystars.EncoderUnavailableError):
        FitRun(more, settings, previous=fit, checkpoints=begun).finish()
