"""The types, settings and errors that every other part of the engine shares."""
