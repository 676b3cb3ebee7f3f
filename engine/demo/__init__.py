"""Synthetic reviews with known effects."""

from .reviews import demo_reviews, planted_effects

__all__ = ["demo_reviews", "planted_effects"]
