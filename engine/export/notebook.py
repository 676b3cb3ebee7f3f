"""A fit as a small piece of HTML, for notebooks."""

from collections.abc import Iterable
from html import escape

from ..core.formats import percent, signed
from ..reports.drivers import drivers
from ..reports.headlines.overview import overview
from ..reports.themes import themes
from ..result.fit import Fit

DRIVERS, THEMES, TOPICS, WORDS = 10, 10, 25, 8


def fit_html(fit: Fit) -> str:
    """The verdict, the findings, the largest drivers and themes, and the topics. All text is escaped."""
    report, record = overview(fit), fit.record
    source = "synthetic reviews" if record.synthetic else "reviews"
    title = f"{record.settings.model} on {report.reviews:,} {source}: {record.verdict.level}"
    findings = (f"<li><b>{escape(each.headline)}.</b> {escape(each.text)}</li>" for each in report.findings)
    doubts = [*record.verdict.reasons, *filter(None, [report.note])]
    effects = [
        (each.name, each.kind, signed(each.stars), f"{signed(each.low)} to {signed(each.high)}", percent(each.reach, 1))
        for each in drivers(fit).drivers[:DRIVERS]
        if each.supported
    ]
    specific = [
        (each.id, each.name, f"{each.reviews:,}", signed(each.stars), f"{signed(each.low)} to {signed(each.high)}")
        for each in themes(fit).leading(THEMES)
    ]
    topics = [(topic.id, topic.name, ", ".join(topic.words[:WORDS])) for topic in record.topics if not topic.hidden]
    return (
        f"<div><p><b>{escape(title)}.</b> {escape(' '.join(doubts))}</p><ul>{''.join(findings)}</ul>"
        f"{_table(('Driver', 'Kind', 'Stars', '95% interval', 'Reach'), effects)}"
        f"{_table(('Theme', 'Complaint', 'Reviews', 'Stars', '95% interval'), specific)}"
        f"{_table(('Topic', 'Name', 'Top words'), topics[:TOPICS])}</div>"
    )


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>" if body else ""
