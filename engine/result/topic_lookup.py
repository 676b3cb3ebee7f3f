"""A topic's index in a fit's arrays, and which topics a report shows."""

from collections.abc import Sequence

from ..core.errors import InputError
from ..core.record import Record
from .fit import Fit


def after_merges(record: Record, topic: str) -> str:
    """The topic that this one was merged into, or else the same id. A report on a merged topic is one on its target."""
    return next((known.merged_into for known in record.topics if known.id == topic and known.merged_into), topic)


def topic_index(fit: Fit, topic: str) -> int:
    return _index({known.id: k for k, known in enumerate(fit.record.topics)}, topic)


def shown_indices(fit: Fit, wanted: Sequence[str] | None = None) -> list[int]:
    """The indices of the `wanted` topics, which must not be hidden. By default, of every topic that is not hidden."""
    indices = {topic.id: k for k, topic in enumerate(fit.record.topics) if not topic.hidden}
    targets = dict.fromkeys(after_merges(fit.record, topic) for topic in wanted or indices)
    return [_index(indices, topic) for topic in targets]


def asked_indices(fit: Fit, topic: str | None) -> list[int]:
    """The index of the one topic asked for, even a hidden one. With no topic, the indices of all that are shown."""
    return [topic_index(fit, after_merges(fit.record, topic))] if topic else shown_indices(fit)


def _index(indices: dict[str, int], topic: str) -> int:
    if topic not in indices:
        raise InputError(f"This fit has no topic {topic!r}. Choose from {', '.join(indices)}.")
    return indices[topic]
