"""How much memory a fit will need, known before its reviews are loaded."""

from ..core.settings import FitSettings
from ..kernels.tables import padded
from ..models.registry import model_class


def estimate_memory(reviews: int, characters: int, settings: FitSettings) -> int:
    """Roughly the most bytes that a fit needs at once, its reviews included."""
    topics = settings.topics if isinstance(settings.topics, int) else 48 if settings.topics else 22
    model = model_class(settings.model)
    per_review = 400 + 44 * topics + model.bytes_per_review_topic * padded(topics) * settings.chains
    return 500_000_000 + model.bytes_per_character * characters + reviews * per_review
