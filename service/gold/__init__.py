"""Samples, raters, corrections and grids."""
