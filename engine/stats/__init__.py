"""Estimators and intervals that know nothing of text or topics."""
