"""Finding a topic again in another fit of the same reviews."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from ..core.record import Topic

ALIKE = 0.5
"""The share of their top words that two free topics need in common to count as one."""
SAME_ID = 0.2
"""What an equal id is worth towards that. A warm re-fit keeps ids, but a fresh fit reuses them for other topics."""


class Anchor(BaseModel):
    id: str
    words: list[str]

    def find(self, topics: Sequence[Topic]) -> str | None:
        """The id that this topic has among these, if it is there."""
        if not _numbered(self.id):
            return self.id if any(topic.id == self.id for topic in topics) else None
        likeness = {topic.id: self._likeness(topic) for topic in topics if _numbered(topic.id)}
        return max((name for name in likeness if likeness[name] >= ALIKE), key=likeness.__getitem__, default=None)

    def _likeness(self, topic: Topic) -> float:
        ours, theirs = set(self.words), set(topic.words)
        common = 1 if ours == theirs else len(ours & theirs) / max(len(ours), len(theirs))
        return common + SAME_ID * (topic.id == self.id) * (1 + bool(topic.seeds))


def _numbered(topic: str) -> bool:
    return bool(re.fullmatch(r"t[0-9]+", topic))
