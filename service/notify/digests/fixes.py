"""The section on the fixes that were made at the digest's places."""

from ....engine.core.formats import counted, day
from ...fits.reports import open_fit
from ...reporting.fixes import fixes_in_view, judged
from .edition import Edition
from .message import Point, Section

MOST_FIXES = 5


def fixes(edition: Edition) -> Section | None:
    """An answer is told once, and again if it changes. A fix that is still too early comes last."""
    if not edition.can_advise or (fit_id := edition.dataset.current_fit) is None:
        return None
    session, told = edition.session, edition.told.points.get("fixes", [])
    in_view = fixes_in_view(session, edition.dataset.id, open_fit(session, fit_id), edition.filters)
    results = {
        f"{fix.id} {result.answer}": (fix, result) for fix in in_view if (result := judged(session, fix, fit_id).result)
    }
    settled = [key for key, (_, result) in results.items() if result.answer != "too early" and key not in told]
    shown = [*settled, *(key for key, (_, result) in results.items() if result.more_reviews)][:MOST_FIXES]
    edition.telling.points["fixes"] = [key for key in results if key in told or (key in settled and key in shown)]
    points = [
        Point(
            title=f"{fix.name}, from {day(fix.start)}: {edition.theme_name(fix.theme) if fix.theme else result.name}",
            text=" ".join(filter(None, [result.finding, result.caveat])),
        )
        for fix, result in map(results.__getitem__, shown)
    ]
    headline = f"{counted(len(settled), 'answer')} on fixes" if settled else None
    return (
        Section(title="Did the fix work?", points=points, link=edition.link("fixes"), headline=headline)
        if points
        else None
    )
