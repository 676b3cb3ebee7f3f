"""The small, JSON part of a fit: its settings, topics, effects and verdict."""

import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from .settings import FitSettings

DriverKind = Literal["complaint", "praise", "share"]
ThemeKind = Literal["complaint", "praise"]
LABEL_KINDS: tuple[ThemeKind, ThemeKind] = "complaint", "praise"
MIN_REVIEWS = 20
"""Fewer rated reviews than this do not support an effect."""
SHARE_STEP = 0.1
"""An effect of the kind "share" is given per ten points of share."""


class Topic(BaseModel):
    id: str = Field(description="Never changes: the key in the aspects file, or an id such as t7.")
    name: str
    named_automatically: bool = Field(False, description="Its name was made from the reviews' words.")
    colour: int = Field(description="A place in the palette, kept across re-fits.")
    words: list[str] = Field(description="The most probable words.")
    distinctive: list[str] = Field([], description="Words and phrases that set this topic apart from the others.")
    about: str = Field("", description="An aspect's description.")
    examples: list[str] = Field([], description="The examples that the user gave for an aspect.")
    seeds: list[str] = Field([], description="Empty for a free topic.")
    missing_seeds: list[str] = Field([], description="Seeds that occur in no review.")
    suggested_seeds: list[str] = []
    restates_verdict: bool = Field(False, description="It only repeats the rating, so it is no driver.")
    stability: float | None = Field(None, description="How well independent starts reproduce it, from 0 to 1.")
    tentative: bool = Field(False, description="A free topic that independent starts do not reproduce.")
    doubts: list[str] = Field([], description="Other reasons not to rely on it. Any one keeps it out of the advice.")
    empty: bool = Field(False, description="A free topic that was left with no clauses is hidden, and listed nowhere.")
    hidden: bool = False
    merged_into: str | None = Field(None, description="A merged topic keeps its place, hidden and empty.")
    part_of: str | None = Field(
        None, description="A free topic that is a kind of this aspect is hidden, and counts there."
    )
    stickiness: float | None = Field(None, description="sticky-lda: the chance that the next sentence carries it on.")
    polarity_words: dict[str, list[str]] | None = Field(None, description="factorial-lda: top words by polarity.")

    @property
    def is_aspect(self) -> bool:
        """Whether the user or a pack asked for this subject. Any other topic is free."""
        return bool(self.seeds or self.about or self.examples)

    @property
    def is_in_doubt(self) -> bool:
        """Whether advice must leave it out."""
        return self.tentative or bool(self.doubts)

    @property
    def is_listed(self) -> bool:
        """False for a topic that only keeps its place in the arrays, since the fit itself left it with no clauses."""
        return not (self.empty or self.part_of)


class Theme(BaseModel):
    """One specific complaint or praise that recurs. Theme k's draws are `fit.draws["theme_stars"][:, :, k]`."""

    id: str = Field(description="Such as h4. It never changes.")
    topic: str | None = Field(description="The topic that it stands under. Null if its sentences have none.")
    kind: ThemeKind
    name: str
    named_automatically: bool = Field(True, description="Its name is quoted from a review.")
    new: bool = Field(False, description="The fit before this one had themes, but not this one.")
    rated_reviews: int = Field(0, description="The rated reviews behind its effect.")
    hidden: bool = False
    merged_into: str | None = Field(None, description="A merged theme keeps its place, hidden and empty.")


class Effect(BaseModel):
    """A complaint, praise or topic share that the rating is regressed on. Effect k's draws are
    `fit.draws["stars"][:, :, k]`."""

    topic: str
    kind: DriverKind
    reviews: int | None = Field(None, description="Rated reviews that make this complaint or praise.")
    rhat: float | None = None
    ess: float | None = None


class Holdout(BaseModel):
    """Fit on reviews that the sampler never saw, with their ratings hidden."""

    reviews: int
    rmse: float | None = None
    r2: float | None = None
    baseline_rmse: float | None = Field(None, description="The error of guessing the mean rating.")
    gain_z: float | None = Field(None, description="By how many standard errors the fit beats that guess.")
    topics_rmse: float | None = Field(None, description="The error of predicting from the topics and effects alone.")
    topics_r2: float | None = Field(None, description="Its R². Null in a fit that an earlier release stored.")
    topics_gain_z: float | None = None
    word_log_likelihood: float | None = Field(None, description="Per word.")


class Verdict(BaseModel):
    level: Literal["trusted", "caution", "unreliable"]
    reasons: list[str]
    remedies: list[str] = []


class TopicCount(BaseModel):
    """One point of the curve behind `topics="auto"`."""

    topics: int
    word_log_likelihood: float
    standard_error: float
    rmse: float | None = None


class TopicChanges(BaseModel):
    """A fit's topic ids against those of the fit that it started from, or else of the dataset's current fit."""

    kept: list[str]
    new: list[str]
    vanished: list[str]


class Sample(BaseModel):
    """What the model of a large fit was learnt from. A re-fit that keeps the model keeps this too."""

    reviews: int
    of: int = Field(description="The reviews with text that there were at the time.")
    until: datetime.date | None = Field(description="The date of the latest of those.")
    labels: str = Field(description="A digest of the labelled sentences that it learnt from. Empty if there were none.")
    edited: int = Field(0, description="The edits of reviews since then, over all the re-fits that kept the model.")
    inherited: bool = Field(False, description="This fit kept the model of the one that it started from.")


class Record(BaseModel):
    version: str
    settings: FitSettings
    scale: tuple[float, float] | None
    synthetic: bool = False
    pack: str | None = Field(None, description="The built-in pack that gave the aspects.")
    encoder: str | None = Field(None, description="The sentence encoder. Null for a fit from words alone.")
    encoder_problem: str | None = Field(None, description="Why the fit had to do without the encoder it wanted.")
    reviews: int = Field(description="Reviews that the sampler saw.")
    tokens: int = Field(description="Words that the sampler saw.")
    sample: Sample | None = Field(None, description="Null if the model was learnt from all the reviews.")
    wordless_reviews: int = Field(description="Reviews with no usable word. They keep their rows.")
    removed_reviews: int = Field(0, description="Reviews that it was made from, and that have since been deleted.")
    chains: int
    sweeps: int = Field(description="Per chain, warm-up included.")
    sampling_seconds: float
    topics: list[Topic]
    last_topic_number: int = Field(0, description="The highest n of any id tn so far. No id is ever used again.")
    themes: list[Theme] = Field([], description="Empty for a fit from words alone.")
    last_theme_number: int = Field(0, description="The highest n of any id hn so far.")
    effects: list[Effect]
    holdout: Holdout | None
    verdict: Verdict
    notes: list[str] = Field([], description="Choices made for the user, in plain words.")
    topic_curve: list[TopicCount] | None = None
    topic_changes: TopicChanges | None = None
    details: dict[str, JsonValue] = Field({}, description="Figures of one model, such as cut points.")
