"""The sections that look beyond the new reviews: what has got worse or better, and what to fix first."""

import hashlib

from ....engine.core.formats import counted, day, listed, percent, upper_first
from ....engine.reports.change import Change, ThemeChange
from ....engine.reports.dates import Period
from ....engine.reports.priorities import ranking, theme_ranking, within
from ....engine.reports.sentences import Polarity
from ....engine.result.filters import Filters, value_name
from .edition import Edition
from .message import Point, Section

MOST_CHANGES, MOST_TIED = 5, 2


def worse(edition: Edition) -> Section | None:
    return _moved(edition, "rose", "Worse")


def better(edition: Edition) -> Section | None:
    return _moved(edition, "fell", "Better")


def no_change(edition: Edition) -> Section | None:
    """Silence could be read as good news, when there may be too few reviews to tell."""
    if (report := edition.changes) is None or report.alerts or report.theme_alerts:
        return None
    text = "There are too few dated reviews to tell yet."
    if report.recent and report.baseline and not report.note:
        text = "No complaint has risen or fallen by more than chance would explain. "
        text += _periods(report.recent, report.baseline)
    return Section(title="Worse or better?", text=text, link=edition.link("changes"))


def _moved(edition: Edition, direction: str, title: str) -> Section | None:
    """A change that an earlier digest reported comes last, and without quotes."""
    if (report := edition.changes) is None:
        return None
    told = edition.told.points.get(direction, [])
    changes = [one for one in (*report.alerts, *report.theme_alerts) if one.direction == direction]
    changes.sort(key=lambda one: (_key(one) in told, one.by is not None))
    shown = changes[:MOST_CHANGES]
    edition.telling.points[direction] = [_key(one) for one in changes if one in shown or _key(one) in told]
    if not shown or not report.recent or not report.baseline:
        return None
    fresh = sum(_key(one) not in told for one in shown)
    more = f" These are {len(shown)} of {len(changes):,} changes." if len(changes) > len(shown) else ""
    return Section(
        title=title,
        text=_periods(report.recent, report.baseline) + more,
        points=[_point(edition, one, report.recent, is_fresh=_key(one) not in told) for one in shown],
        link=edition.link("changes"),
        headline=f"{counted(fresh, 'complaint')} {'up' if direction == 'rose' else 'down'}" if fresh else None,
    )


def _key(change: Change) -> str:
    subject = change.theme if isinstance(change, ThemeChange) else change.topic
    return hashlib.sha256(repr((subject, change.by, change.segment)).encode()).hexdigest()[:16]


def _periods(recent: Period, baseline: Period) -> str:
    return (
        f"This compares the {recent.reviews:,} reviews from {day(recent.start)} to {day(recent.end)} with the "
        f"{baseline.reviews:,} before them, back to {day(baseline.start)}."
    )


def _point(edition: Edition, change: Change, recent: Period, *, is_fresh: bool) -> Point:
    assert edition.fit
    theme, rose = change.theme if isinstance(change, ThemeChange) else None, change.direction == "rose"
    title = edition.theme_name(theme) if theme else upper_first(change.name)
    lately, filters = Filters(date_from=recent.start, date_to=recent.end), edition.filters
    if change.by and change.segment:
        title += f" {'at' if change.by == 'item' else 'in'} {value_name(change.by, change.segment)}"
        lately, filters = (one.narrow(change.by, change.segment) for one in (lately, filters))
    rates, quotes = change.fairest, []
    text = (
        f"{percent(rates.after)} of reviews complain of this, {'up' if rose else 'down'} from {percent(rates.before)}."
    )
    if is_fresh and (rose or not theme):
        polarity: Polarity = "complaint" if rose else "praise"
        quotes = edition.quotes(lately.apply(edition.fit), polarity, 1 + rose, change.topic, theme)
    return Point(
        title=title,
        text=text + ("" if is_fresh else " An earlier digest reported this."),
        quotes=quotes,
        link=edition.link("trends", filters, **({"theme": theme} if theme else {"topic": change.topic})),
    )


def fix_first(edition: Edition) -> Section | None:
    """The costliest theme, or topic if no theme can be named. It changes too slowly for a daily digest."""
    fit = edition.fit
    if fit is None or not edition.can_advise or edition.digest.every == "day":
        return None
    by_theme = theme_ranking(fit)
    ranked = by_theme if by_theme.fixes and edition.digest.quotes else ranking(fit)
    if not ranked.fixes or ranked.fixes[0].kind != "complaint":
        return None
    first, latest = ranked.fixes[0], within(fit, ranked.period)
    theme = first.topic if ranked is by_theme else None
    names = {fix.topic: edition.theme_name(fix.topic) if theme else upper_first(fix.name) for fix in ranked.fixes}
    tied = next((row.tied_with for row in ranked.priorities if row.topic == first.topic), [])
    since = f" since {day(ranked.period.start)}" if ranked.period else ""
    text = (
        f"{percent(first.reach)} of the {latest.reviews.height:,} reviews{since} complain of this, and they rate "
        f"{-first.stars:.1f} stars lower than similar reviews."
    )
    if rivals := [names[one] for one in tied if one in names][:MOST_TIED]:
        text += f" {listed(rivals)} may cost as much."
    point = Point(
        title=names[first.topic],
        text=text,
        quotes=edition.quotes(latest, "complaint", 1, first.topic, theme),
        link=edition.link(f"themes/{theme}")
        if theme
        else edition.link("sentences", topic=first.topic, polarity="complaint"),
    )
    return Section(title="What to fix first", points=[point], link=edition.link())
