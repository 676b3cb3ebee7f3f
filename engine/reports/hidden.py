"""The topics and themes that edits have taken out of the reports."""

from pydantic import BaseModel, Field

from ..core.report import Report
from ..result.fit import Fit
from ..result.theme_view import shown_themes


class HiddenTopic(BaseModel):
    id: str
    name: str
    merged_into: str | None = Field(description="Null for a topic that is only hidden.")
    words: list[str]


class HiddenTheme(BaseModel):
    id: str
    name: str
    hidden: bool = Field(description="False if it is only its topic that is hidden.")
    merged_into: str | None


class HiddenTopics(Report):
    topics: list[HiddenTopic]
    themes: list[HiddenTheme]


def hidden_topics(fit: Fit) -> HiddenTopics:
    """The topics and themes that are hidden, or merged into another."""
    gone = [topic for topic in fit.record.topics if (topic.hidden or topic.merged_into) and topic.is_listed]
    shown = shown_themes(fit.record)
    themes = [theme for k, theme in enumerate(fit.record.themes) if k not in shown]
    return HiddenTopics(
        topics=[HiddenTopic.model_validate(topic, from_attributes=True) for topic in gone],
        themes=[HiddenTheme.model_validate(theme, from_attributes=True) for theme in themes],
    )
