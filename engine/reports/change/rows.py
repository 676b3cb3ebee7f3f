"""The report on what changed, and its rows."""

from typing import Literal

from pydantic import BaseModel, Field

from ...core.report import Estimate, Report
from ..dates import Period

Mix = Literal["languages", "sources", "items", "months"]


class LikeForLike(Estimate):
    """The change in the share that complain, with both periods weighted to one mix of reviews."""

    before: float
    after: float


class Change(BaseModel):
    """The share of reviews that complain about a topic, in the baseline and in the recent period."""

    topic: str
    name: str
    by: str | None = Field(description="The segment's column, as filters name it. Null for all reviews.")
    segment: str | None
    direction: Literal["rose", "fell"] = Field(description="Like for like, where that is known.")
    before: float = Field(description="As counted, like the four figures that follow.")
    after: float
    difference: float
    low: float
    high: float
    reviews_before: int
    reviews_after: int
    p_value: float = Field(description="Of a change that is neither one of mix nor of season.")
    alert: bool = Field(description="Beyond chance, given how many changes were tested.")
    message: str
    like_for_like: LikeForLike | None = Field(description="Null if the periods have too few like reviews.")
    beyond_season: Estimate | None = Field(description="The like-for-like change against a year before.")
    could_be: Literal["mix", "season"] | None = Field(description="Why a change that is clear as counted is no alert.")

    @property
    def fairest(self) -> LikeForLike:
        """The change like for like, or as counted where that is not known."""
        counted = self.model_dump(include={"before", "after", "low", "high"})
        return self.like_for_like or LikeForLike(value=self.difference, **counted)


class ThemeChange(Change):
    """The share of reviews that have a theme, in the baseline and in the recent period."""

    topic: str | None = Field(description="The topic that the theme stands under.")  # type: ignore[assignment]
    theme: str
    new: bool = Field(description="The fit before this one did not have the theme.")


class ChangeReport(Report):
    recent: Period | None = None
    baseline: Period | None = None
    year_before: Period | None = Field(None, description="The recent period's dates a year before, if they were used.")
    note: str | None = Field(None, description="Why nothing could be compared.")
    same_mix_of: list[Mix] = Field([], description="What the like-for-like figures hold equal in both periods.")
    allowances: str | None = Field(
        None, description="What was and was not allowed for.", examples=["Like for like, items have the same mix."]
    )
    level: float = Field(description="The false discovery rate of the alerts.")
    tests: int = 0
    alerts: list[Change] = Field([], description="Rises first; overall before segments; then the surest first.")
    overall: list[Change] = Field([], description="Every topic over all reviews, the largest rise first.")
    theme_alerts: list[ThemeChange] = Field([], description="Like `alerts`, for themes.")
    themes: list[ThemeChange] = Field([], description="Like `overall`, for the themes that were tested.")
