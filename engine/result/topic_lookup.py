"""Where topics stand in a fit's arrays, and which of them a report shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.errors import InputError

if TYPE_CHECKING:
    from .fit import Fit


def topic_place(fit: "Fit", topic: str) -> int:
    return _place({known.id: k for k, known in enumerate(fit.record.topics)}, topic)


def shown_places(fit: "Fit", wanted: Sequence[str] | None = None) -> list[int]:
    """The places of every topic that is not hidden, or of these among them."""
    places = {topic.id: k for k, topic in enumerate(fit.record.topics) if not topic.hidden}
    return [_place(places, topic) for topic in dict.fromkeys(wanted or places)]


def asked_places(fit: "Fit", topic: str | None) -> list[int]:
    """The place of the one topic asked for, even a hidden one, or else those that are shown."""
    return [topic_place(fit, topic)] if topic else shown_places(fit)


def _place(places: dict[str, int], topic: str) -> int:
    if topic not in places:
        raise InputError(f"This fit has no topic {topic!r}. Choose from {', '.join(places)}.")
    return places[topic]
