"""One row's page of the scorecard, for someone who has its link and no key."""

from collections.abc import Sequence

from ..engine.gold.spot_checks import SpotScore
from ..engine.reports.scorecards.lookup import known_values
from ..engine.reports.scorecards.one_segment import segment_scorecard
from ..engine.result.filters import Filters
from ..engine.result.fit import Fit
from ..service.reporting.shares import SharedScorecard
from .bundle import ReportPage
from .templating import templates
from .view import FitDisplay


def scorecard_page(fit: Fit, shared: SharedScorecard, applied: Filters, checks: Sequence[SpotScore]) -> ReportPage:
    """Of the filters that were applied to `fit`, the page tells only the period and ratings. Others can name places."""
    rivals = known_values(fit, shared.by, shared.rivals)
    report = segment_scorecard(fit, shared.segment, shared.by, rivals, own_names=True)
    scope = Filters(**applied.model_dump(include={"date_from", "date_to", "rating_min", "rating_max"})).describe()
    page = FitDisplay(fit.record)
    page.checks = checks
    values = {"page": page, "report": report, "scope": scope, "name_rivals": shared.name_rivals}
    return ReportPage(html=templates.get_template("scorecard_shared.html").render(values, standalone=True))
