"""`whystars subratings`: the profiles of a saved fit."""

from typing import Annotated, Literal

import typer

from ..reporting import Folder, Json, Languages, Where, load_filtered, print_table

app = typer.Typer()


@app.command()
def subratings(
    folder: Folder,
    limit: Annotated[int, typer.Option(min=1, help="How many of the most reviewed items to list.")] = 20,
    split: Annotated[Literal["held-out", "paper"], typer.Option(help="Where errors are measured.")] = "held-out",
    language: Languages = None,
    where: Where = None,
    as_json: Json = False,
) -> None:
    """Each item's sub-rating profile, and the error of each way to predict sub-ratings."""
    from ...engine.reports.subratings import subratings

    report = subratings(load_filtered(folder, language, where), limit, split)
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    print("Scores are implied by sentiment." if report.implied else "* includes estimates of missing values.")
    scores = {
        (row.item, row.subrating): f"{row.score.value:.2f}{'*' * ('est' in row.basis)}" for row in report.profiles
    }
    items = {row.item: row.reviews for row in report.profiles}
    print_table(
        ["Item", "Reviews", *(column.name for column in report.subratings)],
        [(item or "(all)", n, *(scores.get((item, c.id)) for c in report.subratings)) for item, n in items.items()],
    )
    if errors := {(row.method, row.subrating): row.rmse for row in report.errors}:
        names = [column.id for column in report.subratings]
        methods = dict.fromkeys(method for method, _ in errors)
        print_table(
            [f"RMSE, {split} split", *names], [(m, *(errors.get((m, name)) for name in names)) for m in methods]
        )
