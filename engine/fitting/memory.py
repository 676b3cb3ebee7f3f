"""How much memory a fit will need, known before its reviews are loaded."""

from ..core.settings import FitSettings
from ..kernels.tables import padded
from ..models.registry import model_class
from ..result.scorer import MEANING_BATCH_REVIEWS
from .large.sample import sample_size
from .meaning import wanted_encoder

ENCODER_BYTES = 850_000_000
"""The encoder with its tokenizer, and the training of its student and of the classifiers."""
BYTES_PER_CHARACTER_IN_BATCH = 140
"""Each thread holds the vectors of one batch of reviews."""
BYTES_PER_REVIEW_READ = 600
"""For a review beyond the sample: its place in the table, and its labels while effects are drawn."""
VECTOR_BYTES_PER_CHARACTER = 2
"""The vectors that a fit keeps, of the few clauses that the student leaves to the encoder."""


def estimate_memory(reviews: int, characters: int, settings: FitSettings, threads: int = 1) -> int:
    """Roughly the most bytes that a fit needs at once, beside those that are mapped from disk."""
    learnt = sample_size(reviews, characters, settings)
    learning = _to_learn(learnt, characters * learnt // max(reviews, 1), settings, threads)
    return learning + BYTES_PER_REVIEW_READ * (reviews - learnt)


def _to_learn(reviews: int, characters: int, settings: FitSettings, threads: int) -> int:
    topics = settings.topics if isinstance(settings.topics, int) else 48 if settings.topics else 22
    model = model_class(settings.model)
    per_review = 400 + 44 * topics + model.bytes_per_review_topic * padded(topics) * settings.chains
    from_words = 500_000_000 + model.bytes_per_character * characters + reviews * per_review
    if wanted_encoder(settings) is None:
        return from_words
    in_batches = characters * min(reviews, threads * MEANING_BATCH_REVIEWS) // max(reviews, 1)
    return (
        from_words + ENCODER_BYTES + BYTES_PER_CHARACTER_IN_BATCH * in_batches + VECTOR_BYTES_PER_CHARACTER * characters
    )
