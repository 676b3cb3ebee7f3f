"""Finding a topic again in another fit of the same dataset."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from ..core.record import Topic

LEAST_LIKENESS = 0.5
"""The share of their top words that two free topics need in common to count as the same topic."""
SAME_ID_BONUS = 0.2
"""Added to that share when the ids are equal too. An equal id alone proves nothing: a warm re-fit keeps ids, but a
fresh fit gives the same ids to other topics."""


class TopicReference(BaseModel):
    """An aspect is found by its id. A free topic, whose id is only a number, is found by its top words."""

    id: str
    words: list[str]

    def find(self, topics: Sequence[Topic]) -> str | None:
        """The id of the topic that this refers to, if it is among `topics`."""
        if not _is_numbered(self.id):
            return self.id if any(topic.id == self.id for topic in topics) else None
        likeness = {topic.id: self._likeness(topic) for topic in topics if _is_numbered(topic.id)}
        alike = (topic for topic in likeness if likeness[topic] >= LEAST_LIKENESS)
        return max(alike, key=likeness.__getitem__, default=None)

    def _likeness(self, topic: Topic) -> float:
        ours, theirs = set(self.words), set(topic.words)
        same_id = topic.id == self.id
        # Deleting reviews can take most of a topic's top words away, and it is still the same topic.
        unchanged = ours == theirs or (same_id and bool(theirs) and theirs < ours)
        shared = 1 if unchanged else len(ours & theirs) / max(len(ours), len(theirs))
        # Giving a free topic seeds changes its words, so its id then counts double.
        return shared + SAME_ID_BONUS * same_id * (2 if topic.is_aspect else 1)


def _is_numbered(topic_id: str) -> bool:
    return bool(re.fullmatch(r"t[0-9]+", topic_id))
