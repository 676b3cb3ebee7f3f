import polars as pl
import pytest

from whystars.engine.core.errors import InputError
from whystars.engine.core.settings import FitSettings
from whystars.engine.fitting.aspect_choice import choose_aspects
from whystars.engine.text.aspect_packs import load_pack, pack_names
from whystars.engine.text.aspects import check_aspects, read_aspects, seeds_of
from whystars.engine.text.seeds import parse_seeds
from whystars.engine.text.tokens import tokenise


def choose(texts=("",), aspects=None):
    """From words alone."""
    return choose_aspects(tokenise(pl.Series(texts)), FitSettings(aspects=aspects))


@pytest.mark.parametrize("name", pack_names())
def test_packs_are_valid_and_list_no_seed_twice(name):
    seeds = parse_seeds(seeds_of(check_aspects(load_pack(name).aspects)))
    assert len({(seed.term, seed.is_prefix) for seed in seeds}) == len(seeds)


@pytest.mark.parametrize(
    ("pack", "texts"),
    [
        ("hotels", ["Our stay at this hotel", "Big room", "The lobby was dark"]),
        ("restaurants", ["The waiter forgot dessert", "Good food", "Short menu"]),
        ("doctors", ["Dr. Lee rushed the appointment", "A good surgeon", "The nurse was kind"]),
        ("products", ["Bought the wrong size", "Thin fabric", "Slow shipping"]),
        ("apps", ["The app crashes", "Too many ads", "Bad update"]),
        (None, ["El hotel es bonito", "La suite del resort es grande", "Buen hotel, con lobby"]),
        (None, ["The plot dragged", "Fine acting", "A dull ending"]),
        (None, [""]),
    ],
)
def test_the_fitting_pack_is_chosen_and_named(pack, texts):
    chosen = choose(texts)
    assert chosen.pack == pack
    assert bool(chosen.aspects) == bool(pack)
    assert (pack or "No built-in") in chosen.notes[0]


@pytest.mark.parametrize(
    ("file", "pack"), [("hotels_us", "hotels"), ("doctors_us", "doctors"), ("gold/restaurants_cebab", "restaurants")]
)
@pytest.mark.parametrize("rows", [30, 2000])
def test_packs_fit_real_reviews(real_data, file, pack, rows):
    texts = pl.read_csv(real_data / f"{file}.csv.gz", columns=["text"], n_rows=2000)["text"].sample(rows, seed=0)
    assert choose(texts).pack == pack


def test_a_string_is_never_a_path(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeff[aspects]\n"tea & cake" = ["tea", "cream cak*"]', "utf-8")
    assert read_aspects(path) == {"tea & cake": ["tea", "cream cak*"]}
    for setting in (str(path), str(path.with_suffix("")), "../packs/hotels", ""):
        with pytest.raises(InputError, match="no aspect pack"):
            choose(aspects=setting)
    assert choose(aspects="none").aspects == {}
    assert choose(aspects="apps").pack == "apps"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[aspects", "not UTF-8 TOML"),
        (b"\xff\xfe", "not UTF-8 TOML"),
        (b'food = ["tea"]', r"no \[aspects\] table"),
        (b"[aspects]", "No aspects"),
        (b'[aspects]\n"" = ["tea"]', "cannot be an aspect's id"),
        (b'[aspects]\n"a/b" = ["tea"]', "cannot be an aspect's id"),
        (b'[aspects]\nfood = "tea"', "needs a list"),
        (b"[aspects]\nfood = []", "needs a list"),
        (b"[aspects]\nfood = [1]", "needs a list"),
        (b'[aspects]\nfood = ["*"]', "holds no word"),
        (b'[aspects]\nfood = ["*tea"]', "before its end"),
        (b'[aspects]\nfood = ["t*"]', "too many words"),
        (b'[aspects]\nfood = ["tea, cake"]', "on its own"),
        pytest.param(b"#" * 2**21, "limit of 1 MB", id="large"),
        pytest.param(b"[aspects]\nfood = [" + b'"tea",' * 5001 + b"]", "limit of 5,000", id="seeds"),
    ],
)
def test_a_bad_file_gets_one_clear_error(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_aspects(tmp_path / "a.toml")


def test_a_missing_file_names_the_packs(tmp_path):
    with pytest.raises(InputError, match="hotels"):
        read_aspects(tmp_path / "absent.toml")
