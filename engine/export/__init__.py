"""Fits and reports as files, and in notebooks."""
