"""The topics that edits have taken out of the reports."""

from pydantic import BaseModel, Field

from ..core.report import Report
from ..result.fit import Fit


class HiddenTopic(BaseModel):
    id: str
    name: str
    merged_into: str | None = Field(description="Null for a topic that is only hidden.")
    words: list[str]


class HiddenTopics(Report):
    topics: list[HiddenTopic]


def hidden_topics(fit: Fit) -> HiddenTopics:
    """The topics that are hidden, or merged into another."""
    gone = [topic for topic in fit.record.topics if topic.hidden or topic.merged_into]
    return HiddenTopics(topics=[HiddenTopic.model_validate(topic, from_attributes=True) for topic in gone])
