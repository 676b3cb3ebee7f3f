"""`whystars.fit`."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.machine import thread_count
from ..core.progress import Progress
from ..core.settings import NO_ENCODER, GivenAspects, checked_settings
from ..fitting.run import fit_reviews
from ..gold.gold_sets import GoldSource
from ..gold.teaching import teach
from ..meaning.source import is_folder
from ..reading import read_reviews
from ..result.storage import load
from ..text.aspect_packs import pack_names
from ..text.aspects import check_aspects, read_aspects
from .public_fit import Fit

AspectSource = str | PathLike[str] | dict[str, Any] | None


def fit(
    source: Any,
    *,
    aspects: AspectSource = None,
    encoder: str | PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    previous: Fit | str | PathLike[str] | None = None,
    gold: GoldSource | None = None,
    **settings: Any,
) -> Fit:
    """Fit a model to a file, a frame or the result of `read_reviews`.

    `aspects` is a pack's name, a TOML file or each aspect by its id. `encoder` is a name on the Hugging Face hub, a
    folder, or "none" to fit from words alone. The other settings are the fields of
    `FitSettings`, such as `model`, `topics`, `chains`, `sweeps` and `seed`. `previous`, a fit or its folder, makes
    it a re-fit that keeps its topics, and `gold` is a file or frame of labelled sentences to learn from.
    """
    threads = thread_count(threads)
    checked = checked_settings(aspects=aspects_setting(aspects), encoder=encoder_setting(encoder), **settings)
    earlier = load(previous) if isinstance(previous, str | PathLike) else previous
    reviews = read_reviews(source, rating=None if checked.use_rating else "none")
    reviews, labels = (reviews, None) if gold is None else teach(reviews, gold)
    result = fit_reviews(reviews, checked, threads=threads, progress=progress, previous=earlier, labels=labels)
    if problem := result.record.encoder_problem:
        logging.getLogger("whystars").warning("This fit read words alone. %s", problem)
    return Fit.of(result)


def aspects_setting(aspects: AspectSource) -> str | GivenAspects | None:
    """Read an aspects file. Only the library and the command line do: over REST a string is never a path."""
    if aspects is None:
        return None
    if isinstance(aspects, dict):
        return check_aspects(aspects)
    if isinstance(aspects, str) and (aspects in pack_names() or not (Path(aspects).suffix or Path(aspects).is_file())):
        return aspects
    return read_aspects(Path(aspects))


def encoder_setting(encoder: str | PathLike[str] | None) -> str | None:
    """A folder is named in full, so that the saved model finds it from any working folder."""
    if encoder is None or encoder == NO_ENCODER or (isinstance(encoder, str) and not is_folder(encoder)):
        return encoder
    return str(Path(encoder).expanduser().resolve())
