"""The sections on the new reviews: how many came, and what they complain about and praise."""

import numpy as np
import polars as pl

from ....engine.core.formats import counted, day, upper_first
from ....engine.reports.dates import usual_span, years_before
from ....engine.reports.sentences import Polarity, sentences
from ....engine.result.filters import Filters
from ....engine.result.theme_view import reviews_saying, shown_themes
from ....engine.stats.pooling import group_sums
from .edition import Edition
from .message import Point, Section

MOST_COMPLAINTS, MOST_PRAISE, MOST_NEW_THEMES = 4, 2, 3
FEWEST_EARLIER = 20
"""With fewer earlier reviews, nothing is called usual or new."""


def new_reviews(edition: Edition) -> Section:
    if edition.fit is None:
        text = "The dataset has not been fitted yet, so nothing can be said of its reviews."
        return Section(title="New reviews", text=text)
    reviews, is_first = edition.fit.every_review, edition.told.sent_at is None
    older = 0 if is_first else int((edition.has_arrived & ~edition.is_new).sum())
    history = f" {counted(older, 'older review')} also came in, and count only in the trends." if older else ""
    if (new := reviews.filter(edition.is_new)).is_empty():
        text = f"None since {day(edition.local_day(edition.since))}.{history}"
        return Section(title="New reviews", text=text if reviews.height else "No review passes this digest's filter.")
    span = usual_span(new["date"])
    headline = counted(new.height, "new review")
    text = counted(new.height, "review")
    if span:
        text += (
            f", written on {day(span[0])}" if span[0] == span[1] else f", written from {day(span[0])} to {day(span[1])}"
        )
    if is_first and span and span[1] < edition.local_day(edition.since):
        headline = f"{counted(new.height, 'review')} up to {day(span[1])}"
        text = f"None came in the last {edition.digest.every}, so this digest covers the latest: {text}"
    earlier = reviews.filter(~edition.is_new)
    if span:
        earlier = earlier.filter(pl.col("date").is_between(years_before(span[0]), span[1]))
    text += "." + _ratings(edition, new["rating"], earlier["rating"], "the year before" if span else "earlier reviews")
    if textless := int(edition.is_new[edition.fit.reviews.height :].sum()):
        text += f" {counted(textless, 'review')} gave only a rating."
    if edition.fit.record.verdict.level == "unreliable":
        text += " The current fit is unreliable, so this digest gives no trends and no advice."
    return Section(
        title="New reviews", text=text + history, link=edition.link("reviews", _dated(edition)), headline=headline
    )


def _ratings(edition: Edition, new: pl.Series, earlier: pl.Series, earlier_name: str) -> str:
    if not new.count() or edition.dataset.scale_high is None:
        return ""
    mean, usual = (np.mean(one.drop_nulls().to_numpy()) if one.count() else None for one in (new, earlier))
    text = f" {'They average' if len(new) > 1 else 'It gives'} {mean:.1f} of {edition.dataset.scale_high:g}"
    return text + (f", against {usual:.1f} for {earlier_name}." if earlier.count() >= FEWEST_EARLIER else ".")


def new_themes(edition: Edition) -> Section | None:
    """Complaints that the latest fit has just found, or that several new reviews make and no earlier one did."""
    if edition.fit is None or edition.new is None:
        return None
    if (~(is_new := edition.is_new[: edition.fit.reviews.height])).sum() < FEWEST_EARLIER:
        return None
    said, told = reviews_saying(edition.fit), edition.told.points.get("new themes", [])
    before, lately = group_sums(is_new, 2, said)
    found = {
        k: theme
        for k, theme in shown_themes(edition.fit.record).items()
        if theme.kind == "complaint" and theme.id not in told
        if (lately[k] >= 2 and not before[k]) or (theme.new and lately[k])
    }
    shown = sorted(found, key=lambda k: -lately[k])[:MOST_NEW_THEMES]
    edition.telling.points["new themes"] = told + [found[k].id for k in shown]
    points = [
        Point(
            title=edition.theme_name(found[k].id),
            text=f"In {counted(int(lately[k]), 'new review')}, and {counted(int(before[k]), 'earlier one')}."
            if before[k]
            else f"In {counted(int(lately[k]), 'new review')}, and no earlier one.",
            quotes=edition.quotes(edition.new, "complaint", 2, None, found[k].id),
            link=edition.link(f"themes/{found[k].id}"),
        )
        for k in shown
    ]
    if not points:
        return None
    headline = counted(len(points), "new complaint")
    return Section(title="New complaints", points=points, link=edition.link("themes"), headline=headline)


def complaints(edition: Edition) -> Section | None:
    return _topics(edition, "What the new reviews complain about", "complaint", MOST_COMPLAINTS, quotes=2)


def praise(edition: Edition) -> Section | None:
    return _topics(edition, "What the new reviews praise", "praise", MOST_PRAISE, quotes=1)


def _topics(edition: Edition, title: str, polarity: Polarity, most: int, quotes: int) -> Section | None:
    if (new := edition.new) is None:
        return None
    topics = [topic for topic in new.record.topics if not topic.hidden and not topic.restates_verdict]
    counts = {topic.id: sentences(new, topic.id, polarity, "newest", limit=1).reviews for topic in topics}
    points = [
        Point(
            title=upper_first(topic.name),
            text=f"In {counts[topic.id]:,} of the {new.reviews.height:,} reviews." if new.reviews.height > 1 else "",
            quotes=edition.quotes(new, polarity, quotes, topic.id),
            link=edition.link("sentences", _dated(edition), topic=topic.id, polarity=polarity),
        )
        for topic in sorted(topics, key=lambda topic: -counts[topic.id])[:most]
        if counts[topic.id]
    ]
    # A topic whose only clauses have been quoted under another adds nothing.
    points = [point for point in points if point.quotes or not edition.digest.quotes]
    link = edition.link("sentences", _dated(edition), polarity=polarity)
    return Section(title=title, points=points, link=link) if points else None


def _dated(edition: Edition) -> Filters:
    """The digest's filter, from the day of its first new review."""
    span = edition.new and usual_span(edition.new.reviews["date"])
    return edition.filters.model_copy(update={"date_from": span[0]}) if span else edition.filters
