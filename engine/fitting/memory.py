"""How much memory a fit will need, known before its reviews are loaded."""

from ..core.settings import FitSettings
from ..kernels.tables import padded


def estimate_memory(reviews: int, characters: int, settings: FitSettings) -> int:
    """Roughly the most bytes that a fit needs at once, its reviews included."""
    topics = settings.topics if isinstance(settings.topics, int) else 48 if settings.topics else 22
    per_review = 400 + 44 * topics + (settings.model != "aspects") * padded(topics) * 8 * settings.chains
    per_character = 11 if settings.model in ("lda", "seeded-lda", "factorial-lda") else 7
    return 500_000_000 + per_character * characters + reviews * per_review
