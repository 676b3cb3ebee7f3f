"""`whystars check`: how a file would be read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import columns

if TYPE_CHECKING:
    from ...engine.reading.report import ImportReport

app = typer.Typer()


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="A file of reviews.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    text: columns.Text = None,
    rating: columns.Rating = None,
    scale: columns.Scale = None,
    labels: columns.Labels = None,
    subrating: columns.Subrating = None,
    date: columns.Date = None,
    date_order: columns.DateOrder = None,
    state: columns.State = None,
    item: columns.Item = None,
    author: columns.Author = None,
    id: columns.Id = None,
    sheet: columns.Sheet = None,
) -> None:
    """Show how a file would be read. Stores nothing."""
    from ...engine.reading.choices import Choices
    from ...engine.reading.reader import open_reviews

    choices = Choices.parse(
        text=text, rating=rating, scale=scale, labels=labels, subrating=subrating, date=date, date_order=date_order,
        state=state, item=item, author=author, id=id, sheet=sheet,
    )  # fmt: skip
    with open_reviews(file, choices) as reader:
        for _ in reader.batches():
            pass
    print(reader.report.model_dump_json(indent=2) if as_json else _describe(reader.report))


def _describe(report: "ImportReport") -> str:
    from ...engine.reading.choices import show_scale

    lines = {"rows": f"{report.rows:,}", "imported": f"{report.imported:,} ({report.unrated:,} unrated)"}
    skipped = [
        f"{count:,} for {reason} (row {', '.join(map(str, report.skipped_rows[reason][:10]))}{', ...' * (count > 10)})"
        for reason, count in report.skipped.items()
    ]
    lines["skipped"] = "; ".join(skipped) or "0"
    for role, names in report.columns:
        lines[role] = ", ".join(names) if isinstance(names, list) else names
    if report.scale:
        lines["rating"] += f" ({show_scale(report.scale)})"
    lines["labels"] = ", ".join(f"{label} = {value:g}" for label, value in (report.labels or {}).items())
    if report.date_order:
        lines["date"] += f" ({report.date_order})"
    return "\n".join([*(f"{name:<10} {value}" for name, value in lines.items() if value), *report.notes])
