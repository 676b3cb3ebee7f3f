"""The sections on what needs someone's attention: grave reviews, and anything that makes the digest incomplete."""

from sqlalchemy import select

from ....engine.core.formats import counted, day
from ...datasets.sources.sources import SourceView, list_sources
from ...tables.digests import DigestDelivery
from ...watch.grave_reviews import GraveReview, last_number, untold
from .edition import Edition
from .message import Point, Quote, Section

MOST_GRAVE, MOST_GAPS = 15, 3


def grave_reviews(edition: Edition) -> Section | None:
    """Those that the readers have not had."""
    last = edition.telling.grave = max(last_number(edition.session, edition.dataset.id), edition.told.grave)
    if not (found := _open_between(edition, edition.told.grave, last)):
        return None
    headline = counted(len({one.review for one in found}), "grave review")
    more = f" The first {MOST_GRAVE} of {len(found):,} are here." if len(found) > MOST_GRAVE else ""
    return Section(
        title="Needs attention now",
        text=f"A model picked {'these' if found[1:] else 'this'} out, so read the review before you act.{more}",
        points=[_point(edition, one, quoted=edition.digest.quotes) for one in found[:MOST_GRAVE]],
        link=edition.link("watch"),
        headline=headline,
        is_urgent=True,
    )


def still_open(edition: Edition) -> Section | None:
    """A reminder of the grave reviews that went at once since the last digest."""
    edition.telling.grave_in_digest = edition.telling.grave
    if not (found := _open_between(edition, edition.told.grave_in_digest, edition.told.grave)):
        return None
    return Section(
        title="Still open",
        text=f"{counted(len({one.review for one in found}), 'grave review')} sent earlier, and not marked as handled.",
        points=[_point(edition, one, quoted=False) for one in found[:MOST_GRAVE]],
        link=edition.link("watch"),
    )


def _open_between(edition: Edition, after: int, last: int) -> list[GraveReview]:
    found = untold(edition.session, edition.dataset.id, after, edition.filters) if last > after else []
    return [one for one in found if one.number <= last]


def _point(edition: Edition, grave: GraveReview, *, quoted: bool) -> Point:
    credit = edition.credit(grave.rating, grave.item, grave.date, grave.date_precision)
    if quoted:
        return Point(title=grave.name, quotes=[Quote(text=grave.quote, credit=credit)])
    return Point(title=grave.name, text=credit)


def missing_pieces(edition: Edition) -> Section | None:
    """Failing sources, gaps, and messages that may not have arrived.

    A source's error can name other places, so a digest with a filter gives no details.
    """
    failing, others = [], []
    for source in map(SourceView.of, list_sources(edition.session, edition.dataset.id)):
        if source.error and not source.paused:
            since = f"since {day(edition.local_day(source.pulled_at))}" if source.pulled_at else "yet"
            text = f"No pull has worked {since}. {'Tell whoever runs whystars.' if edition.filters else source.error}"
            failing.append(Point(title=f"Reviews from {source.name} may be missing", text=text))
        gaps = [gap.message for gap in source.gaps if gap.noted_at > edition.since]
        gaps = ["The service would not give them all."] if gaps and edition.filters else gaps[:MOST_GAPS]
        others += [Point(title=f"{source.name} has a gap", text=gap) for gap in gaps]
    unconfirmed = select(DigestDelivery.created_at).where(
        DigestDelivery.digest_id == edition.digest.id,
        DigestDelivery.status == "unconfirmed",
        DigestDelivery.occasion != "test",
        DigestDelivery.finished_at >= edition.since,
    )
    for sent in edition.session.scalars(unconfirmed.limit(MOST_GAPS)):
        text = "It went out, but its arrival was not confirmed. The dashboard has all that it said."
        others.append(Point(title=f"The message of {day(edition.local_day(sent))} may not have reached you", text=text))
    if not failing and not others:
        return None
    return Section(
        title="What may be missing",
        points=failing + others,
        link=edition.dataset_link("sources"),
        headline=f"{counted(len(failing), 'source')} failing" if failing else None,
    )
