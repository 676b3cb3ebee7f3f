"""Commands that check a fit against people: evaluate, agreement and grid."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..columns import column_options
from ..reporting import Encoder, Folder, Json, print_table

if TYPE_CHECKING:
    from ...engine.gold.agreement import Agreement
    from ...engine.gold.evaluation import MethodScore

app = typer.Typer()

Gold = Annotated[Path, typer.Argument(metavar="GOLD", help="Columns text and aspects; optionally review_id and rater.")]
Kind = Annotated[Literal["inclusive", "full", "partial"], typer.Option(help="The gold set of several raters.")]


def print_methods(methods: "list[MethodScore]") -> None:
    print_table(["Method", "Macro-F1", "Accuracy"], [(row.method, row.macro_f1, row.accuracy) for row in methods])


def print_agreement(report: "Agreement") -> None:
    rows = [(row.aspect, row.kappa, row.entries, row.unanimous) for row in report.aspects]
    print_table(["Aspect", "Fleiss' kappa", "Any rater", "All raters"], [("overall", report.kappa, None, None), *rows])
    print_table(["Gold set", "Entries", "Labels"], [(row.kind, row.entries, row.labels) for row in report.sets])


def print_corrected(folder: Path, gold: Path, as_json: bool) -> None:
    from ...engine.gold.correction import corrected_drivers
    from ...engine.result.storage import load

    report = corrected_drivers(load(folder), gold)
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    print(f"Corrected by {report.entries:,} {report.unit}s (split: {report.split}). Intervals are 95%.\n")
    rows = [(row.name, row.kind, row.reach_as_read, row.reach, row.gain) for row in report.drivers]
    print_table(["Topic", "Kind", "Reach as read", "Corrected reach", "Corrected gain"], rows)


@app.command()
def evaluate(
    folder: Folder,
    gold: Gold,
    kind: Kind = "inclusive",
    split: Annotated[
        Literal["all", "train", "test"] | None, typer.Option(help="By default all, or test if the fit had labels.")
    ] = None,
    keywords: Annotated[Path | None, typer.Option(metavar="FILE", help="An aspects file for keyword match.")] = None,
    mistakes: Annotated[int | None, typer.Option(min=0, help="Wrong entries to list: 10, or all in JSON.")] = None,
    random_sample: Annotated[
        bool,
        typer.Option(
            "--random-sample",
            help="They are a random sample of its reviews: correct reach and gain instead.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Score a fit on labelled sentences or reviews, beside keyword match and the majority label."""
    from ...engine.gold import evaluation
    from ...engine.result.storage import load
    from ...engine.text.aspects import read_aspects, seeds_of

    if random_sample:
        print_corrected(folder, gold, as_json)
        return
    seeds = seeds_of(read_aspects(keywords)) if keywords else None
    listed = 10 if mistakes is None and not as_json else mistakes
    report = evaluation.evaluate(load(folder), gold, kind=kind, split=split, keywords=seeds, mistakes=listed)
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    print(f"{report.entries:,} entries ({kind} set, split: {report.split}). Intervals are 95%.")
    if report.learnt and report.split != "test":
        print("This fit learnt from labels, so only the test split judges it fairly.")
    if report.seen:
        print(f"{report.seen:,} of them are from reviews that the fit was trained on.")
    print()
    print_methods(report.methods)
    topics = {match.aspect: " ".join(match.topics) or None for match in report.matches}
    keyword_f1 = {row.aspect: row.f1.value for row in report.aspects if row.method == "keyword match"}
    print_table(
        ["Aspect", "Topics", "Labelled", "Precision", "Recall", "F1", "Keyword F1"],
        [
            (row.aspect, topics[row.aspect], row.labelled, row.precision, row.recall, row.f1, keyword_f1[row.aspect])
            for row in report.aspects
            if row.method == "model"
        ],
    )
    names = list(dict.fromkeys(cell.labelled for cell in report.confusion))
    counts = {(cell.labelled, cell.found): cell.entries for cell in report.confusion}
    print_table(["Labelled \\ found", *names], [(row, *(counts[row, column] for column in names)) for row in names])
    if report.polarities:
        scores = [(r.kind, r.aspect or "all", r.labelled, r.precision, r.recall, r.f1) for r in report.polarities]
        print_table(["Kind", "Aspect", "Labelled", "Precision", "Recall", "F1"], scores)
    if report.agreement:
        print_agreement(report.agreement)
    if report.mistakes:
        print(f"{len(report.mistakes):,} of {report.wrong:,} entries with a mistake:")
        rows = [(" ".join(row.missed), " ".join(row.extra), row.text[:100]) for row in report.mistakes]
        print_table(["Missed", "Extra", "Text"], rows)


@app.command()
def agreement(gold: Gold, as_json: Json = False) -> None:
    """Fleiss' kappa and the three gold sets, from a file with a rater column."""
    from ...engine.gold.agreement import agreement

    report = agreement(gold)
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        print_agreement(report)


@app.command()
@column_options("text", "id", "sheet", "encoding")
def grid(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The reviews.")],
    gold: Gold,
    model: Annotated[Literal["seeded-lda", "aspects"], typer.Option()] = "seeded-lda",
    aspects: Annotated[str | None, typer.Option(metavar="FILE|PACK")] = None,
    encoder: Encoder = None,
    topics: Annotated[int | None, typer.Option(help="All topics, seeded ones included.")] = None,
    sweeps: int | None = None,
    seed: int = 0,
    share_prior: Annotated[list[float] | None, typer.Option(help="A value of alpha. Repeatable.")] = None,
    word_prior: Annotated[list[float] | None, typer.Option(help="A value of delta. Repeatable.")] = None,
    seed_weight: Annotated[list[float] | None, typer.Option(help="A share of the reviews. Repeatable.")] = None,
    measure: Annotated[Literal["macro_f1", "accuracy"], typer.Option(help="What ranks the cells.")] = "macro_f1",
    kind: Kind = "inclusive",
    threads: Annotated[int | None, typer.Option(min=1, help="Models fitted at once.")] = None,
    as_json: Json = False,
    **columns: Any,
) -> None:
    """Fit a grid of priors and seed weights. Rank it on one split of the labels and report on the other."""
    from ...engine.library.grid import search_grid
    from ...engine.reading import read_reviews
    from ..progress import progress_bar

    reviews = read_reviews(file, rating="none", date="none", subrating=["none"], **columns)
    with progress_bar() as progress:
        report = search_grid(
            reviews,
            gold,
            threads=threads,
            progress=progress,
            model=model,
            aspects=aspects,
            encoder=encoder,
            topics=topics,
            seed=seed,
            measure=measure,
            kind=kind,
            sweeps=sweeps,
            share_priors=share_prior,
            word_priors=word_prior,
            seed_weights=seed_weight,
        )
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    print_table(
        ["Rank", "Share prior", "Word prior", "Seed weight", "Training split", "Test split"],
        [(row.rank, row.share_prior, row.word_prior, row.seed_weight, row.train, row.test) for row in report.cells],
    )
    print("The first model on the test split:")
    print_methods(report.methods)
