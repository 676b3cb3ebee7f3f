import polars as pl
import pytest

import whystars
from support.encoders import write_tiny_encoder
from support.meanings import quick_fit, written_reviews
from whystars.engine.meaning import encoder as encoder_module
from whystars.engine.meaning import reader
from whystars.engine.meaning.encoder import open_encoder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of encoders, in a process that has opened none."""
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name: tmp_path / "cache" / name)
    monkeypatch.setattr(encoder_module, "_opened", {})
    return tmp_path / "cache" / "whystars"


@pytest.fixture
def folder(tmp_path, cache):
    return write_tiny_encoder(tmp_path / "tiny")


@pytest.fixture
def tiny(folder):
    return open_encoder(folder)


@pytest.fixture(scope="session")
def reviews():
    """Synthetic hotel reviews in English, and model-written ones in German and Spanish."""
    english = whystars.demo_reviews(300).select("id", "text", pl.col("rating").cast(float))
    return pl.concat([english, written_reviews("de", 80), written_reviews("es", 60)])


@pytest.fixture(scope="session")
def fit(reviews):
    return quick_fit(reviews)


@pytest.fixture(scope="session")
def student_fit(reviews):
    """The encoder reads some of the clauses, and its student the rest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "ENCODED_CLAUSES", 400)
        patch.setattr(reader, "DOUBTED_CLAUSES", 100)
        patch.setattr(reader, "ENCODED_PER_ROOT", 1)
        return quick_fit(reviews, aspects="hotels")


@pytest.fixture(params=["fit", "student_fit"])
def either_fit(request):
    return request.getfixturevalue(request.param)
