"""`whystars encoder`, and what `whystars up` does before it starts."""

from typer.testing import CliRunner

from whystars.cli.app import app
from whystars.cli.encoders import fetch_for_server
from whystars.engine.meaning.encoder import open_encoder


def test_it_prepares_the_operators_encoder_and_writes_a_folder_that_stands_in_for_it(folder, cache, monkeypatch):
    monkeypatch.setenv("WHYSTARS_ENCODER", str(folder))
    copy = folder.parent / "copy"
    assert "is ready" in CliRunner().invoke(app, ["encoder", "--to", str(copy)], catch_exceptions=False).stdout
    assert len(list(cache.glob("encoder-*/about.json"))) == 1
    assert open_encoder(copy).identity == open_encoder(folder).identity


def test_a_server_goes_on_without_an_encoder_that_cannot_be_had(tmp_path, cache, monkeypatch, capsys):
    monkeypatch.setenv("WHYSTARS_ENCODER", str(tmp_path / "missing"))
    fetch_for_server()
    assert "is not a folder" in capsys.readouterr().err
