"""Synthetic reviews with planted effects."""
