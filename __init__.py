"""whystars tells an analyst why reviews get the stars they do.

Names are imported on first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.library import fit as fit
    from .engine.reading import read_reviews as read_reviews
    from .engine.result import Fit as Fit
    from .engine.storage import load as load

_MODULES = {
    "read_reviews": "reading",
    "Reviews": "reading",
    "fit": "library",
    "load": "storage",
    "Fit": "result",
    "FitSettings": "settings",
    "WhystarsError": "errors",
    "InputError": "errors",
    "Filters": "analyses.filters",
    "overview": "analyses.overview",
    "drivers": "analyses.drivers",
    "what_if": "analyses.drivers",
    "coefficients": "analyses.coefficients",
    "topics": "analyses.topics",
    "sentences": "analyses.sentences",
    "search_reviews": "analyses.search",
    "trends": "analyses.trends",
    "compare": "analyses.comparison",
    "method": "analyses.method",
    "side_by_side": "analyses.side_by_side",
    "TopicEdit": "analyses.edits",
    "apply_edits": "analyses.edits",
    "refit_settings": "analyses.edits",
    "review_scores": "analyses.bulk",
    "posterior_draws": "analyses.bulk",
    "segment_estimates": "analyses.segments",
    "what_changed": "analyses.change",
    "regress_outside": "analyses.outside",
    "read_measures": "reading.measures",
    "read_gold": "analyses.agreement",
    "agreement": "analyses.agreement",
    "evaluate": "analyses.evaluation",
    "search_grid": "analyses.grid",
    "subratings": "analyses.subratings",
    "demo_reviews": "demo",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(importlib.import_module(f"{__name__}.engine.{_MODULES[name]}"), name)
    if not isinstance(found, type):
        from .engine.arguments import checked

        found = checked(found)
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return __all__
