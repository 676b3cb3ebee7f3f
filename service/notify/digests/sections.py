"""What a digest says, in order. To add a section, write a function of an `Edition` and list it here."""

from collections.abc import Callable

from ...tables.digests import Occasion
from . import attention, fixes, news, trends
from .edition import Edition
from .message import Message, Section

SECTIONS: list[Callable[[Edition], Section | None]] = [
    attention.grave_reviews,
    attention.still_open,
    news.new_reviews,
    news.new_themes,
    trends.worse,
    trends.better,
    fixes.fixes,
    news.complaints,
    news.praise,
    trends.no_change,
    trends.fix_first,
    attention.missing_pieces,
]
"""One that has nothing to say returns None."""


def write(edition: Edition, occasion: Occasion) -> Message:
    """Grave reviews that go at once go alone."""
    digest, dataset = edition.digest, edition.dataset
    sections = [section for one in (SECTIONS[:1] if occasion == "grave" else SECTIONS) if (section := one(edition))]
    if occasion == "digest":
        edition.telling.sent_at = edition.written_at
    headlines = ", ".join(section.headline for section in sections if section.headline) or "no new reviews"
    scope = f"{dataset.name}: {edition.filters.describe() or 'all reviews'}."
    when = "as soon as a grave review is found" if occasion == "grave" else f"every {digest.every}"
    return Message(
        subject=f"{'Test: ' * (occasion == 'test')}{digest.name}: {headlines}",
        title=digest.name,
        scope=scope + " These reviews are synthetic." * dataset.synthetic,
        sections=sections,
        footer=f"Sent by whystars {when}. A model reads the reviews, and can misread one. "
        "To change or stop these messages, ask whoever runs whystars.",
    )
