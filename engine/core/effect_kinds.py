"""The kinds of effect on the rating. Each knows its own arithmetic and wording, so no report need tell them apart."""

from dataclasses import dataclass
from typing import Literal

from .record import SHARE_STEP, DriverKind, Record


@dataclass(frozen=True)
class EffectKind:
    name: DriverKind
    """Also the array of `Annotations` that the rating is regressed on. Its mean is the effect's reach."""
    polarity: Literal["complaint", "praise"] | None
    """The sentences behind the effect. None means all of the topic's."""
    evidence: str
    """The array of `Annotations` that says which reviews bear on the effect."""
    title: str
    verb: str
    """As in "reviews complain about it"."""
    phrase: str
    """As in "complaints about rooms"."""

    step = 1.0
    """The change in the regressor that one effect is stated for."""
    doubt = 0.5
    """A few equal values have no variance, and would seem certain. So one imagined review is added to them, at this
    squared distance from their mean."""
    has_gain = True
    """Whether the regressor can drop to zero while all else stays as it is."""
    whole = "reviews"
    """What the reach is a share of."""
    meaning = "What a complaint or a compliment is worth in stars, against not mentioning the topic."
    reach_title = "Reviews that say it"
    reach_heading = "Complain"
    reach_meaning = "reviews that say it"
    loss_title = "Stars lost"
    worth = "{reach} of {reviews} {verb} it, and they give {stars} than similar reviews."
    line = "{kind}: {name}, in {reach} of reviews"

    @property
    def can_cost(self) -> bool:
        """Whether a negative effect is something to fix."""
        return self.polarity != "praise"

    @property
    def can_earn(self) -> bool:
        """Whether a positive effect is something to keep."""
        return self.polarity != "complaint"

    def gain(self, reach: float, stars: float) -> float | None:
        """The change in the average rating if the reach fell to zero."""
        return -reach * stars if self.has_gain else None

    def slope_factor(self, topic_share: float) -> float:
        """Multiply an effect by this to get stars per unit of the regressor, in a form that adds up over topics."""
        return 1 / self.step


class _Share(EffectKind):
    """Shares sum to one, so less of one topic is more of the others, and no topic can simply stop."""

    step = SHARE_STEP
    doubt = SHARE_STEP**2
    has_gain = False
    whole = "words"
    meaning = "How the rating moves when 10 points more of a review go to a topic, in place of the others."
    reach_title = "Share of the words"
    reach_heading = "Reach"
    reach_meaning = "the words that it takes"
    loss_title = "Stars lost per 10 points"
    worth = "It takes {reach} of the words in {reviews}, and each 10 points more go with {stars}."
    line = "per 10 points of share: {name}, {reach} of the average review"

    def slope_factor(self, topic_share: float) -> float:
        """An effect is stated against the other topics. Only effects against the average topic add up."""
        return (1 - topic_share) / self.step


COMPLAINT = EffectKind("complaint", "complaint", "complaint", "Complaint", "complain about", "complaints about")
PRAISE = EffectKind("praise", "praise", "praise", "Praise", "praise", "praise for")
SHARE = _Share("share", None, "mention", "10 points more of the review", "discuss", "talk about")
KINDS: dict[DriverKind, EffectKind] = {kind.name: kind for kind in (COMPLAINT, PRAISE, SHARE)}


def costing_kind(record: Record) -> EffectKind:
    """The kind of effect by which a topic costs stars in this fit."""
    return next((kind for effect in record.effects if (kind := KINDS[effect.kind]).can_cost), COMPLAINT)
