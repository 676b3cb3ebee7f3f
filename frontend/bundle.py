"""The one-file HTML report, and the folder of results that `whystars fit` writes."""

import base64
import hashlib
import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ..engine.core.report import Report
from ..engine.export.spreadsheets import to_csv
from ..engine.gold.spot_checks import SpotScore
from ..engine.reports.drivers import drivers
from ..engine.reports.filter_choices import filter_choices
from ..engine.reports.headlines.overview import overview
from ..engine.reports.own_words import with_own_words
from ..engine.reports.priorities import within
from ..engine.reports.segments import segment_estimates
from ..engine.reports.sentences import Sentence, sentences
from ..engine.reports.summary import summary
from ..engine.reports.themes import theme_table, themes
from ..engine.reports.topics import topics
from ..engine.reports.trends import trends
from ..engine.result.fit import Fit
from .assets import assets
from .figures.drivers import driver_chart, priority_chart
from .figures.maps import OUTLINES, best_mapped, place_map
from .figures.segments import select
from .figures.topics import topic_chart
from .figures.trends import rating_trend, readable_period, topic_trend
from .templating import templates
from .view import FitDisplay

QUOTED_TOPICS = 3
QUOTES = 4


def report_html(
    fit: Fit,
    scope: str = "",
    title: str = "Why these reviews get their stars",
    download: str = "",
    checks: Sequence[SpotScore] = (),
) -> str:
    """The report of a fit, whose filters `scope` puts in words. It is one file that needs no network.

    A filtered report goes to someone who may see only its reviews, so it holds no word from the others.
    With `download`, the address of that file, it is instead a light page that uses the server's static files.
    """
    contents = _contents(with_own_words(fit) if scope else fit, checks)
    inline = None if download else _inline_assets(OUTLINES[contents["place"]])
    values = {"title": title, "scope": scope, "download": download, "inline": inline}
    return templates.get_template("report.html").render(values | contents, standalone=True)


class ReportPage(Report):
    html: str


def report_page(fit: Fit, scope: str, title: str, download: str, checks: Sequence[SpotScore] = ()) -> ReportPage:
    """The light page as a report, which the server caches like any other."""
    return ReportPage(html=report_html(fit, scope, title, download, checks))


def write_bundle(fit: Fit, folder: str | PathLike[str]) -> None:
    """Write summary.json, report.html and a CSV file for each table."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "summary.json").write_text(summary(fit).model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / "report.html").write_text(report_html(fit), encoding="utf-8")
    by_topic, by_month = topics(fit), trends(fit)
    tables = {
        "topics": by_topic.to_polars("topics"),
        "sentences": by_topic.to_polars("sentences"),
        "drivers": drivers(fit).to_polars("drivers"),
        "themes": theme_table(fit),
        "states": segment_estimates(fit).to_polars("estimates"),
        "months": by_month.to_polars("periods"),
        "topics_by_month": by_month.to_polars("topics"),
    }
    # Spot checks are kept by the server, so their columns would be empty here.
    for name, table in tables.items():
        (folder / f"{name}.csv").write_bytes(to_csv(table.drop("^precision.*$")))


def _contents(fit: Fit, checks: Sequence[SpotScore]) -> dict[str, Any]:
    page, summary, effects, by_topic = FitDisplay(fit.record), overview(fit), drivers(fit), topics(fit)
    page.checks, choices = checks, filter_choices(fit)
    leading = [row.topic for row in summary.findings if row.topic and row.polarity != "praise"]
    leading = list(dict.fromkeys(leading + [row.topic for row in summary.priorities]))[:QUOTED_TOPICS]
    first = next(iter(leading), None)
    quoted = [row.id for row in summary.themes if row.topic and row.supported][:QUOTED_TOPICS] or leading
    course = trends(fit, topic=first, period=readable_period(choices))
    latest = within(fit, summary.period)
    states = segment_estimates(latest, best_mapped(latest.reviews) or "state", first, "complaint", limit=300)
    mapped = [row for row in select(states, first, "complaint")[0] if not row.too_few]
    return {
        "page": page,
        "choices": choices,
        "overview": summary,
        "drivers": effects,
        "topics": by_topic,
        "praise": themes(latest, kind="praise").themes,
        "first": first,
        "place": states.column,
        "states": mapped,
        "quotes": _quotes(page, latest, quoted),
        "priority_figure": priority_chart(summary.priorities, page.cost) if summary.priorities else None,
        "driver_figure": driver_chart(effects.drivers) if effects.drivers else None,
        "topic_figure": topic_chart(by_topic.topics),
        "map_figure": place_map(states, first, "complaint") if len(mapped) > 1 else None,
        "trend_figure": topic_trend(course, first) if first and len(course.periods) > 1 else None,
        "rating_figure": rating_trend(course) if len(course.periods) > 1 else None,
    }


def _quotes(page: FitDisplay, fit: Fit, leading: list[str]) -> dict[str, list[Sentence]]:
    """Each topic's or theme's typical complaints, each from another review. No wording is quoted twice."""
    quotes: dict[str, list[Sentence]] = {topic: [] for topic in leading}
    said = set()
    for topic, chosen in quotes.items():
        found = sentences(fit, theme=topic) if page.is_theme(topic) else sentences(fit, topic, "complaint")
        for sentence in found.sentences:
            wording = sentence.text.casefold().rstrip(".!")
            if len(chosen) < QUOTES and wording not in said and all(one.review != sentence.review for one in chosen):
                chosen.append(sentence)
                said.add(wording)
    return quotes


def _inline_assets(outlines: str) -> dict[str, Any]:
    """Styles, scripts and the map, with a policy that lets only these scripts run and nothing reach the network."""
    files = assets()
    font = "data:font/woff2;base64," + base64.b64encode(files["inter.woff2"]).decode()
    scripts = [files[name].decode().replace("\r\n", "\n") for name in ("plotly.min.js", "charts.js")]
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return {
        "style": Markup((files["app.css"] + files["parts.css"]).decode().replace("inter.woff2", font)),
        "scripts": [Markup(script) for script in scripts],
        "map": json.dumps({outlines: json.loads(files[outlines + ".json"])}, separators=(",", ":")),
        "licences": [files[name].decode() for name in files if name.endswith(".LICENSE.txt")],
        "policy": f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:; "
        "font-src data:",
    }
