"""`whystars check`: how a file would be read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..columns import column_options

if TYPE_CHECKING:
    from ...engine.reading.report import ImportReport

app = typer.Typer()


@app.command()
@column_options()
def check(
    file: Annotated[Path, typer.Argument(help="A file of reviews.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    **columns: Any,
) -> None:
    """Show how a file would be read. Stores nothing."""
    from ...engine.reading.choices import Choices
    from ...engine.reading.reader import open_reviews

    with open_reviews(file, Choices.parse(**columns)) as reader:
        for _ in reader.batches():
            pass
    print(reader.report.model_dump_json(indent=2) if as_json else _describe(reader.report))


def _describe(report: "ImportReport") -> str:
    from ...engine.reading.choices import show_scale

    textless = f", {report.textless:,} with only a rating" if report.textless else ""
    lines = {"rows": f"{report.rows:,}", "imported": f"{report.imported:,} ({report.unrated:,} unrated{textless})"}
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
    facts = [f"{name:<10} {value}" for name, value in lines.items() if value]
    for kind, removal in report.removed.items():
        facts.append(f"{'cleaned':<10} {kind} in {removal.rows:,} of the rows")
        facts += [f"{'':<12} row {one.row}: {one.before!r} became {one.after!r}" for one in removal.examples[:1]]
    return "\n".join([*facts, *report.notes])
