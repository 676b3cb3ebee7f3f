import pytest

from support.encoders import write_tiny_encoder
from whystars.engine.meaning import encoder as encoder_module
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
