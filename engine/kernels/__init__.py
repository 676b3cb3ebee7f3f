"""Compiled loops. Callers check shapes and ranges, since numba does not."""
