"""Whether a fit can be trusted, in plain words."""

from typing import Literal, NamedTuple

from ..core.effect_kinds import SHARE, costing_kind
from ..core.formats import listed
from ..core.record import MIN_REVIEWS, Holdout, Record, Topic, Verdict
from ..models.share_model import FORMED_SWEEPS
from ..sampling.convergence import MAX_RHAT, MIN_ESS, Convergence

BAD_RHAT = 1.2
BAD_ESS = 20
LEAST_HELD_OUT = 20
LEAST_ERROR_CUT = 0.02
"""Held-out error is clearly below that of guessing the mean when it is this much lower, and by two standard errors."""
LEAST_EXPLAINED = 1 / 3
"""The least part, of the variance that the whole text explains, that the topics and effects should explain."""
CAUTION_DOUBTED, UNRELIABLE_DOUBTED = 1 / 3, 1 / 2
"""The shares of the aspects that may be in doubt before the whole fit is."""
MANY_TENTATIVE = 1 / 2
"""From this share of the topics up, the verdict says how many are tentative, whatever its level."""

UNSETTLED = "Its estimates had not settled when sampling stopped."
OTHER_TOPICS = "Fit again with more topics, or with aspects that cover what the reviews discuss."
MORE_REVIEWS = "Add more reviews: a few hundred rated ones are usually enough."


class Doubt(NamedTuple):
    level: Literal["trusted", "caution", "unreliable"]
    """A doubt at "trusted" only says what the verdict does not cover."""
    reason: str
    remedy: str


def judge(convergence: Convergence | None, record: Record, rated: bool) -> Verdict:
    """A fit that is not `rated` has no ratings to explain, and one with no `convergence` ran no chains of its own."""
    doubts = [_sampling_doubt(convergence, record) if convergence else None, _aspects_doubt(record.topics)]
    if rated:
        holdout, effects = record.holdout, record.effects
        doubts.append(_prediction_doubt(holdout) or (_topics_doubt(holdout) if holdout and effects else None))
        if not effects:
            reason = 'There are no drivers, because every topic only restates the verdict, as "great" or "awful" does.'
            doubts.append(Doubt("caution", reason, "Add reviews that give reasons, or give seed words of your own."))
        elif all(effect.reviews is not None and effect.reviews < MIN_REVIEWS for effect in effects):
            doubts.append(Doubt("caution", "No effect has enough reviews behind it.", MORE_REVIEWS))
    found = [doubt for doubt in (*doubts, _stability_doubt(record)) if doubt]
    return Verdict(
        level=max((doubt.level for doubt in found), key=["trusted", "caution", "unreliable"].index, default="trusted"),
        reasons=[doubt.reason for doubt in found],
        remedies=list(dict.fromkeys(doubt.remedy for doubt in found)),
    )


def _sampling_doubt(convergence: Convergence, record: Record) -> Doubt | None:
    sweeps, remedy = record.settings.sweeps, _sampling_remedy(record)
    if convergence.settled:
        # The chains begin at one start's topics, so in a short run their shares agree whether or not those have formed.
        if convergence.worst_rhat is None and sweeps and sweeps < FORMED_SWEEPS:
            reason = f"In {sweeps} sweeps the topics may not have formed: at least {FORMED_SWEEPS} are wanted."
            return Doubt("caution", reason, remedy)
        return None
    if convergence.share_gap is None:
        return Doubt("unreliable", "Sampling stopped too early to tell whether the estimates had settled.", remedy)
    rhat, ess = convergence.worst_rhat, convergence.least_ess
    if rhat is None or ess is None:
        gap = f"{100 * convergence.share_gap:.1f} points"
        return Doubt("caution", f"The topics were still changing: their shares differ by up to {gap}.", remedy)
    return Doubt(
        "unreliable" if rhat > BAD_RHAT or ess < BAD_ESS else "caution",
        f"The estimates had not settled, so intervals may be off: R-hat reaches {rhat:.3f} (at most {MAX_RHAT} is "
        f"wanted) and the effective sample size falls to {ess:.0f} (at least {MIN_ESS} is wanted).",
        remedy,
    )


def _sampling_remedy(record: Record) -> str:
    settings = record.settings
    if settings.preset == "paper" and costing_kind(record) is SHARE:
        also = ", and leave the number of sweeps unset" if settings.sweeps else ""
        return (
            f"Fit again without the preset “paper”{also}. The preset draws topics and effects together, and on real "
            "reviews the topics keep drifting."
        )
    if settings.sweeps:
        return "Leave the number of sweeps unset, so that sampling goes on until the estimates settle."
    return "Fit again with fewer topics, or with seeds for the topics that are marked as tentative."


def _aspects_doubt(topics: list[Topic]) -> Doubt | None:
    aspects = [topic for topic in topics if topic.is_aspect]
    doubted = [f"“{topic.name}”" for topic in aspects if topic.doubts]
    if not doubted or len(doubted) / len(aspects) < CAUTION_DOUBTED:
        return None
    return Doubt(
        "unreliable" if len(doubted) / len(aspects) > UNRELIABLE_DOUBTED else "caution",
        f"Too many of the aspects do not stand for one subject of these reviews: {listed(doubted)}.",
        "Describe each of those aspects, or give it seeds that name its subject, and fit again.",
    )


def _stability_doubt(record: Record) -> Doubt | None:
    """Effects that are drawn given the topics settle however arbitrary the topics are. Only other starts can tell."""
    shown = [topic for topic in record.topics if not topic.hidden]
    if record.details.get("topics_held") and all(topic.stability is None for topic in shown):
        reason = "The effects are given the fitted topics, and no second start has shown that those topics come back."
        return Doubt("caution", reason, "Fit afresh with two or more chains.")
    tentative = sum(topic.tentative for topic in shown)
    if not tentative or tentative < MANY_TENTATIVE * len(shown):
        return None
    return Doubt(
        "trusted",
        f"Other starts did not find {tentative} of the {len(shown)} topics. Those are tentative: the verdict does not "
        "vouch for their effects, and the advice leaves them out.",
        "For more advice, fit again with fewer topics, or with aspects of your own.",
    )


def _topics_doubt(holdout: Holdout) -> Doubt | None:
    """For a fit whose text predicts the ratings: whether its topics and effects do too."""
    if holdout.topics_rmse is None or holdout.topics_r2 is None or not holdout.baseline_rmse or holdout.r2 is None:
        return None
    errors = f"their error on unseen reviews is {holdout.topics_rmse:.2f} stars, against {holdout.baseline_rmse:.2f}"
    if holdout.topics_rmse >= (1 - LEAST_ERROR_CUT) * holdout.baseline_rmse:
        reason = f"The topics and their effects predict the ratings no better than guessing the average: {errors}."
        return Doubt("unreliable", reason, OTHER_TOPICS)
    if (holdout.topics_gain_z or 0) < 2:
        reason = f"The topics and their effects may beat guessing the average only by chance: {errors}."
        return Doubt("caution", reason, MORE_REVIEWS)
    if holdout.topics_r2 < LEAST_EXPLAINED * holdout.r2:
        explained = f"{holdout.topics_r2:.0%} of the variance of unseen ratings, against {holdout.r2:.0%}"
        return Doubt("caution", f"The topics miss most of what the text says: they explain {explained}.", OTHER_TOPICS)
    return None


def _prediction_doubt(holdout: Holdout | None) -> Doubt | None:
    if holdout is None or holdout.rmse is None or holdout.baseline_rmse is None or holdout.reviews < LEAST_HELD_OUT:
        return Doubt(
            "caution", "There are too few rated reviews to test the fit on ones it has not seen.", MORE_REVIEWS
        )
    if holdout.r2 is None:
        reason = "The reviews kept for testing all have the same rating, so they cannot test the fit."
        return Doubt("caution", reason, "Add reviews with other ratings.")
    errors = f"its error on unseen reviews is {holdout.rmse:.2f} stars, against {holdout.baseline_rmse:.2f}"
    if holdout.rmse >= (1 - LEAST_ERROR_CUT) * holdout.baseline_rmse:
        return Doubt(
            "unreliable",
            f"The text predicts the ratings no better than guessing the average: {errors}.",
            "Check that the rating column belongs to the text column, row for row.",
        )
    if (holdout.gain_z or 0) < 2:
        return Doubt("caution", f"The fit may beat guessing the average only by chance: {errors}.", MORE_REVIEWS)
    return None
