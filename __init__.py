"""whystars tells an analyst why reviews get the stars they do.

Names are imported on first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.library.fitting import fit as fit
    from .engine.library.public_fit import Fit as Fit
    from .engine.library.public_fit import load as load
    from .engine.reading import read_reviews as read_reviews

_MODULES = {
    "read_reviews": "reading",
    "Reviews": "reading",
    "fit": "library.fitting",
    "load": "library.public_fit",
    "Fit": "library.public_fit",
    "FitSettings": "core.settings",
    "WhystarsError": "core.errors",
    "InputError": "core.errors",
    "EncoderUnavailableError": "core.errors",
    "Aspect": "core.settings",
    "Filters": "result.filters",
    "overview": "reports.headlines.overview",
    "drivers": "reports.drivers",
    "what_if": "reports.drivers",
    "coefficients": "reports.coefficients",
    "topics": "reports.topics",
    "themes": "reports.themes",
    "sentences": "reports.sentences",
    "ask": "reports.questions.answers",
    "ask_sentences": "reports.questions.answers",
    "ask_trends": "reports.questions.answers",
    "ask_places": "reports.questions.answers",
    "search_reviews": "reports.search",
    "trends": "reports.trends",
    "compare": "reports.comparison",
    "method": "reports.method",
    "side_by_side": "reports.side_by_side",
    "TopicEdit": "editing.edits",
    "apply_edits": "editing.edits",
    "refit_settings": "editing.next_aspects",
    "review_scores": "export.bulk",
    "posterior_draws": "export.bulk",
    "segment_estimates": "reports.segments",
    "scorecard": "reports.scorecards.heat_map",
    "segment_scorecard": "reports.scorecards.one_segment",
    "what_changed": "reports.change",
    "Fix": "reports.fixes",
    "fix_result": "reports.fixes",
    "regress_outside": "reports.outside",
    "read_measures": "reading.measures",
    "read_gold": "gold.agreement",
    "agreement": "gold.agreement",
    "evaluate": "gold.evaluation",
    "corrected_drivers": "gold.correction",
    "spot_check": "gold.spot_checks",
    "search_grid": "library.grid",
    "subratings": "reports.subratings",
    "demo_reviews": "demo",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(importlib.import_module(f"{__name__}.engine.{_MODULES[name]}"), name)
    if not isinstance(found, type):
        from .engine.library.arguments import checked

        found = checked(found)
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return __all__
