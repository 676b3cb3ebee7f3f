"""`whystars states`, `outside` and `changes`: analyses of a saved fit."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...engine.core.formats import number, p_value, percent, points, significant
from ..reporting import Folder, Json, Languages, Where, load_filtered, print_lines, print_table

if TYPE_CHECKING:
    from ...engine.core.report import Report

app = typer.Typer()

Csv = Annotated[bool, typer.Option("--csv", help="Print the main table as CSV.")]
Theme = Annotated[str | None, typer.Option(metavar="ID", help="One theme, as themes.csv lists it.")]


def _option(metavar: str, meaning: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=meaning, **more)


def _day(meaning: str) -> Any:
    return _option("YYYY-MM-DD", meaning, formats=["%Y-%m-%d"])


@app.command()
def states(
    folder: Folder,
    by: Annotated[str, _option("COL", "state, country, item, author, language, source or another column.")] = "state",
    topic: Annotated[str | None, _option("ID", "One topic.")] = None,
    theme: Theme = None,
    measure: Annotated[str | None, _option("NAME", "mention, share, complaint, praise, sentiment or rating.")] = None,
    limit: Annotated[int, _option("N", "Past this many segments, list the highest and lowest.", min=2)] = 100,
    language: Languages = None,
    where: Where = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Estimate each topic by state or by another column, with intervals."""
    from ...engine.reports.segments import segment_estimates
    from ...engine.result.theme_view import focus
    from ...frontend.figures.segments import LOOKS, MARKS, select

    fit, topic = focus(load_filtered(folder, language, where), topic, theme)
    chosen: Any = measure
    report = segment_estimates(fit, by, topic, chosen, limit)
    if _printed_as_data(report, json, csv):
        return
    names = {each.id: each.name for each in fit.record.topics}
    # With nothing chosen, every table would be thousands of lines: show the first.
    for overall in report.overall if topic or measure else report.overall[:1]:
        look = LOOKS[overall.measure]
        about = names[overall.topic] if overall.topic else "all reviews"
        print_lines(f"{look.title}, {about}: {look.show(overall.estimate)} overall")
        print_table(
            [report.by, "estimate", "low", "high", "raw", "reviews", ""],
            (
                [row.name, *map(look.show, (row.estimate, row.low, row.high, row.raw)), f"{row.reviews:,}", mark]
                for row in select(report, overall.topic, overall.measure)[0]
                for mark in [f"{MARKS[row.differs]} {row.differs}" if row.differs else "too few" * row.too_few]
            ),
            align_right=True,
        )
    abroad = f", and {report.abroad:,} more are from abroad" if report.abroad else ""
    print_lines(f"{report.reviews:,} reviews count. {report.missing:,} have no {report.by}{abroad}.")
    if not (topic or measure):
        print_lines(f"For more, give --measure, or --topic with one of: {', '.join(names)}.")


@app.command()
def outside(
    folder: Folder,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A file with one row per state.")],
    value: Annotated[str | None, _option("COL", "The measure. By default, every column of numbers.")] = None,
    error: Annotated[str | None, _option("COL", "The column of its standard errors.")] = None,
    state: Annotated[str | None, _option("COL", "The column of states.")] = None,
    predictors: Annotated[str, _option("NAME", "polarity_share, share, complaint or sentiment.")] = "polarity_share",
    topic: Annotated[list[str] | None, _option("ID", "A topic to add. By default, the largest aspects.")] = None,
    theme: Theme = None,
    raw: Annotated[bool, typer.Option("--raw", help="Do not shrink each state's predictors.")] = False,
    language: Languages = None,
    where: Where = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Regress outside measures on each state's ratings, and then on its aspects too."""
    from ...engine.reading.measures import read_measures
    from ...engine.reports.outside import regress_outside

    chosen: Any = predictors
    report = regress_outside(
        load_filtered(folder, language, where), read_measures(table, value, error, state), chosen, topic, not raw, theme
    )
    if _printed_as_data(report, json, csv):
        return
    for result in report.results:
        print_lines(f"{result.measure}, {result.states} states")
        print_table(
            ["per standard deviation of", "estimate", "low", "high", "p"],
            (
                [row.predictor, *map(significant, (row.estimate, row.low, row.high)), p_value(row.p_value)]
                for row in report.coefficients
                if (row.measure, row.model) == (result.measure, "aspects")
            ),
            align_right=True,
        )
        print_lines(
            f"R²: {number(result.ratings_r2)} with ratings alone, {number(result.aspects_r2)} with aspects.",
            f"Leave-one-out R²: {number(result.ratings_left_out_r2)} and {number(result.aspects_left_out_r2)}.",
            f"Likelihood ratio {number(result.likelihood_ratio, 1)} on {result.predictors} degrees of freedom, "
            f"p {p_value(result.p_value)}.",
            result.finding,
            *result.notes,
            "",
        )
    print_lines(report.caveat)


@app.command()
def changes(
    folder: Folder,
    start: Annotated[datetime | None, _day("The recent period's first day.")] = None,
    end: Annotated[datetime | None, _day("Its last day. By default, the latest review's.")] = None,
    baseline_start: Annotated[datetime | None, _day("By default the baseline is as long as the recent period.")] = None,
    baseline_end: Annotated[datetime | None, _day("By default the day before --start.")] = None,
    by: Annotated[list[str] | None, _option("COL", "A column to look within. By default, state and item.")] = None,
    level: Annotated[float, _option("RATE", "The share of alerts that may be false.")] = 0.05,
    theme: Theme = None,
    language: Languages = None,
    where: Where = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Find the complaints that rose or fell between two periods."""
    from ...engine.reports.change import what_changed

    first, last, early, late = (day.date() if day else None for day in (start, end, baseline_start, baseline_end))
    report = what_changed(
        load_filtered(folder, language, where), first, last, early, late, tuple(by or ("state", "item")), level, theme
    )
    if _printed_as_data(report, json, csv, "theme_alerts" if theme else None):
        return
    for name, period in (("Baseline", report.baseline), ("Recent", report.recent)):
        if period:
            print_lines(f"{name}: {period.start} to {period.end}, {period.reviews:,} reviews.")
    if report.note:
        print_lines(report.note)
        return
    print_lines("Reviews that say it" if theme else "Reviews that complain")
    print_table(
        ["theme" if theme else "topic", "before", "after", "change", "low", "high", "like for like"],
        (
            [
                row.name,
                percent(row.before, 1),
                percent(row.after, 1),
                *map(points, (row.difference, row.low, row.high)),
                points(row.like_for_like.value if row.like_for_like else None),
            ]
            for row in (report.themes if theme else report.overall)
        ),
        align_right=True,
    )
    print_lines(report.allowances or "")
    alerts = [alert.message for alert in (*report.alerts, *report.theme_alerts)]
    print_lines(*alerts or [f"None of {report.tests:,} changes is beyond chance."])


def _printed_as_data(report: "Report", json: bool, csv: bool, table: str | None = None) -> bool:
    """Print the report as JSON or CSV if either was asked for, and say whether it was."""
    from ...engine.export.spreadsheets import to_csv

    if json and csv:
        raise typer.BadParameter("Give --json or --csv, not both.")
    if json or csv:
        sys.stdout.buffer.write(to_csv(report.to_polars(table)) if csv else f"{report.model_dump_json()}\n".encode())
    return json or csv
