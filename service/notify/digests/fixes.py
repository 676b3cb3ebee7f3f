"""The section on the fixes that were made at the digest's places."""

from ....engine.core.formats import counted, day, upper_first
from ....engine.result.fit import Fit
from ....engine.result.topic_lookup import topic_index
from ...fits.reports import open_fit
from ...reporting.fixes import Judged, fixes_in_view, judged
from .edition import Edition
from .message import Point, Section

MOST_FIXES = 5
LOST = "It can no longer be judged, since the latest fit lacks its complaint or its places. Record it again."


def fixes(edition: Edition) -> Section | None:
    """An answer is told once, and again if it changes. A fix that is still too early comes last."""
    if not edition.can_advise or (fit_id := edition.dataset.current_fit) is None:
        return None
    session, told = edition.session, edition.told.points.get("fixes", [])
    whole = open_fit(session, fit_id)
    in_view = [
        judged(session, fix, fit_id) for fix in fixes_in_view(session, edition.dataset.id, whole, edition.filters)
    ]
    by_key = {f"{one.fix.id} {one.result.answer if one.result else 'lost'}": one for one in in_view}
    settled = [key for key in by_key if not key.endswith("too early") and key not in told]
    shown = [*settled, *(key for key, one in by_key.items() if one.result and one.result.more_reviews)][:MOST_FIXES]
    edition.telling.points["fixes"] = [key for key in by_key if key in told or (key in settled and key in shown)]
    if not shown:
        return None
    return Section(
        title="Did the fix work?",
        points=[_point(edition, whole, by_key[key]) for key in shown],
        link=edition.link("fixes"),
        headline=f"{counted(len(settled), 'answer')} on fixes" if settled else None,
    )


def _point(edition: Edition, whole: Fit, one: Judged) -> Point:
    """The complaint takes the edition's name for it, which holds no words from other places."""
    assert edition.fit
    fix, result, _ = one
    title = f"{fix.name}, from {day(fix.start)}"
    if result is None:
        return Point(title=title, text=LOST)
    topics = edition.fit.record.topics
    name = edition.theme_name(fix.theme) if fix.theme else topics[topic_index(edition.fit, result.subject)].name
    is_wider = fix.where.mask(whole.every_review).sum() > fix.where.mask(edition.fit.every_review).sum()
    scope = "These figures are of all the reviews from where it was made, beyond this digest's own." * bool(is_wider)
    return Point(title=f"{title}: {upper_first(name)}", text=f"{result.finding} {scope} {result.caveat or ''}")
