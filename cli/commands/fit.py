"""`whystars fit` and `whystars score`, which need no server."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...engine.core.errors import InputError
from ..columns import column_options
from ..reporting import Encoder, Folder

if TYPE_CHECKING:
    from ...engine.result.fit import Fit

app = typer.Typer()

SCORE_BATCH = 20_000
SHOWN_DRIVERS, SHOWN_THEMES = 6, 5
File = Annotated[Path, typer.Argument(metavar="FILE", help="The reviews.")]


@app.command()
@column_options()
def fit(
    file: File,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the summary, report, tables and model.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="aspects, sentence-lda, sticky-lda, lda, seeded-lda or factorial-lda.")
    ] = "aspects",
    topics: Annotated[str | None, typer.Option(metavar="N|auto", help="All topics, seeded ones included.")] = None,
    aspects: Annotated[
        str | None,
        typer.Option(metavar="FILE|PACK", help="A TOML file, a pack, or none. By default, one that fits."),
    ] = None,
    encoder: Encoder = None,
    chains: Annotated[int | None, typer.Option(metavar="N", help="By default, 4.")] = None,
    sweeps: Annotated[int | None, typer.Option(metavar="N", help="Per chain. By default, until converged.")] = None,
    sample: Annotated[str | None, typer.Option(metavar="N|all", help="The most reviews to learn from.")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", min=1, help="By default, one per core.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")] = 0,
    no_rating: Annotated[bool, typer.Option("--no-rating", help="Fit topics alone.")] = False,
    preset: Annotated[str | None, typer.Option(metavar="paper", help="The paper's preprocessing and priors.")] = None,
    stickiness: Annotated[str | None, typer.Option(metavar="constant|length", help="For sticky-lda.")] = None,
    share_prior: Annotated[float | None, typer.Option(metavar="X", help="Each topic's weight in a review.")] = None,
    word_prior: Annotated[float | None, typer.Option(metavar="X", help="Each word's weight in a topic.")] = None,
    seed_weight: Annotated[float | None, typer.Option(metavar="X", help="For seeded-lda.")] = None,
    subrating_aspect: Annotated[
        list[str] | None, typer.Option(metavar="COL=ASPECT", help="For factorial-lda: what a sub-rating informs.")
    ] = None,
    gold: Annotated[Path | None, typer.Option(metavar="FILE", help="Labelled sentences to learn from.")] = None,
    previous: Annotated[Path | None, typer.Option(metavar="DIR", help="An earlier fit whose topics to keep.")] = None,
    **columns: Any,
) -> None:
    """Fit a model to a file of reviews."""
    from ...engine.core.settings import checked_settings
    from ...engine.fitting.run import fit_reviews
    from ...engine.gold.teaching import teach
    from ...engine.library.fitting import aspects_setting, encoder_setting
    from ...engine.reading import read_reviews
    from ...engine.result.storage import load, save, writing_to
    from ...frontend.bundle import write_bundle
    from ..progress import progress_bar

    settings = checked_settings(
        model=model,
        topics=topics,
        aspects=aspects_setting(aspects),
        encoder=encoder_setting(encoder),
        chains=chains,
        sweeps=sweeps,
        sample=sample,
        seed=seed,
        use_rating=not no_rating,
        preset=preset,
        stickiness=stickiness,
        share_prior=share_prior,
        word_prior=word_prior,
        seed_weight=seed_weight,
        subrating_aspects=dict(map(_pair, subrating_aspect)) if subrating_aspect else None,
    )
    if no_rating and not columns["rating"]:
        columns["rating"] = "none"
    reviews = read_reviews(file, **columns)
    skipped = "".join(f" Skipped {count:,}: {reason}." for reason, count in reviews.report.skipped.items())
    print(f"Read {len(reviews):,} reviews.{skipped}", *reviews.report.notes, sep="\n", file=sys.stderr)
    earlier = load(previous) if previous else None
    reviews, labels = teach(reviews, gold) if gold else (reviews, None)
    with writing_to(out), progress_bar() as progress:
        result = fit_reviews(reviews, settings, threads=threads, progress=progress, previous=earlier, labels=labels)
        progress(0.99, "Writing the results")
        save(result, out)
        write_bundle(result, out)
    print(*_headlines(result), f"Open {out / 'report.html'}", sep="\n", file=sys.stderr)


def _pair(text: str) -> tuple[str, str]:
    column, _, aspect = text.rpartition("=")
    if not column or not aspect:
        raise InputError(f"--subrating-aspect cannot be {text!r}. Write a sub-rating and its aspect, as in rooms=room.")
    return column, aspect


def _headlines(result: "Fit") -> list[str]:
    from ...engine.core.effect_kinds import KINDS
    from ...engine.reports.drivers import drivers
    from ...engine.reports.themes import themes

    record = result.record
    effects = [
        f"  {row.stars:+.2f} stars ({row.low:+.2f} to {row.high:+.2f})  "
        + KINDS[row.kind].line.format(kind=row.kind, name=row.name, reach=f"{row.reach:.0%}")
        for row in drivers(result).drivers[:SHOWN_DRIVERS]
        if row.supported
    ]
    specific = [
        ("  " if row.stars is None else f"  {row.stars:+.2f} stars ({row.low:+.2f} to {row.high:+.2f})  ")
        + f'{row.id}: "{row.name}", in {row.reviews:,} reviews'
        for row in themes(result).leading(SHOWN_THEMES)
    ]
    specific = ["The main complaints, from themes.csv:", *specific] if specific else []
    synthetic = ["These reviews are synthetic."] if record.synthetic else []
    curve = [
        f"  {point.topics:3} topics: held-out log likelihood of {point.word_log_likelihood:.3f} per word"
        + (", chosen" if point.topics == len(record.topics) else "")
        for point in record.topic_curve or []
    ]
    verdict = [f"Verdict: {record.verdict.level}.", *record.verdict.reasons, *record.verdict.remedies]
    verdict += [
        f"Left out of the advice: {one.name}. {' '.join(one.doubts)}"
        for one in record.topics
        if one.doubts and not one.hidden
    ]
    fallback = [f"This fit read words alone. {record.encoder_problem}"] if record.encoder_problem else []
    basis = (
        f"Shares are of the {result.reviews.height:,} reviews with text. "
        f"Averages and gains also count the {result.textless.height:,} with only a rating."
    )
    return [
        *synthetic,
        *fallback,
        *[basis] * (result.textless.height > 0),
        *record.notes,
        *curve,
        *effects,
        *specific,
        *verdict,
    ]


@app.command()
@column_options("text", "rating", "country", "item", "author", "id", "sheet", "encoding", "as_of")
def score(folder: Folder, file: File, **columns: Any) -> None:
    """Print one JSON line per review: its aspects, complaints, praise and predicted rating."""
    from ...engine.reading import read_reviews
    from ...engine.result.storage import load_scorer

    scorer = load_scorer(folder)
    reviews = read_reviews(file, for_scoring=True, **columns)
    for batch in reviews.table.iter_slices(SCORE_BATCH):
        sys.stdout.writelines(json.dumps(row) + "\n" for row in scorer.score(batch))
