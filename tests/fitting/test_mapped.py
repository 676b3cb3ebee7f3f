"""Tables and arrays that are mapped from scratch files hold what they held in memory."""

import datetime
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from whystars.engine.core import mapped, scratch
from whystars.engine.core.arrays import npz_writer
from whystars.engine.core.errors import ScratchError
from whystars.engine.result import storage


def random_table(rng, rows):
    def some(values):
        return [values[k] for k in rng.integers(len(values), size=rows)]

    columns = {
        "text": (some(["", None, "short", "é早 and longer than twelve bytes", "x" * 300]), pl.String),
        "nothing": (some([None]), pl.String),
        "rating": (some([1.5, None, 5.0]), pl.Float64),
        "date": (some([datetime.date(2024, 2, 29), None]), pl.Date),
        "held_out": (some([True, False]), pl.Boolean),
        "topic": (some([0, 255]), pl.UInt8),
    }
    return pl.DataFrame([pl.Series(name, *column) for name, column in columns.items()])


@pytest.mark.parametrize("most", [1, 2_000, 10**9])
@pytest.mark.parametrize("seed", range(3))
def test_tables_keep_their_cells_and_types(most, seed, monkeypatch):
    monkeypatch.setattr(mapped, "MOST_IN_MEMORY", most)
    rng = np.random.default_rng(seed)
    blocks = [random_table(rng, rows) for rows in (0, *rng.integers(200, size=4), 0)]
    whole, joined = pl.concat(blocks), mapped.joined_table(blocks)
    rows = pl.Series(rng.integers(whole.height, size=300))
    pairs = [
        (joined, whole),
        (mapped.mapped_table(joined[3:]), whole[3:]),
        (mapped.mapped_rows(joined, rows), whole[rows]),
    ]
    for found, expected in pairs:
        assert found.schema == expected.schema
        assert found.equals(expected)


@pytest.mark.parametrize("shape", [(), (3,), (0,)])
def test_an_array_keeps_its_rows_and_can_be_changed(shape, monkeypatch):
    monkeypatch.setattr(mapped, "MOST_IN_MEMORY", 50)
    blocks, growing = (
        [np.random.default_rng(0).random((rows, *shape), np.float32) for rows in (0, 40, 7)],
        mapped.GrowingArray(),
    )
    for block in blocks:
        growing.append(block[::-1])
    array = growing.finish()
    array += 1
    assert np.array_equal(array, np.concatenate([block[::-1] for block in blocks]) + 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_a_full_temporary_folder_is_named_and_no_other_file_is_blamed(monkeypatch, tmp_path):
    numbers = np.random.default_rng(0).random(5_000)
    with zipfile.ZipFile(tmp_path / storage.MODEL_FILE, "w") as archive:
        archive.writestr("record.json", " " * 5_000)
    for module in (mapped, scratch):
        monkeypatch.setattr(module, "MOST_IN_MEMORY", 1_000)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
    full = "temporary folder: No space left"
    with pytest.raises(ScratchError, match=full):
        storage.load(tmp_path)
    with pytest.raises(ScratchError, match=full), storage.writing_to(tmp_path):
        mapped.mapped_array(numbers)
    for write in (pl.DataFrame({"x": numbers}).write_parquet, npz_writer({"x": numbers})):
        with pytest.raises(ScratchError, match=full):
            scratch.written_to_scratch(write)
