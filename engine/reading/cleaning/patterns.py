"""Helpers for writing the regular expressions that polars runs over every text."""

EDGE = r"(?-u:\b)"
"""The edge of an ASCII word. Unicode's own would switch off the fast search in any text that has an accent."""


def one_of(alternatives: str) -> str:
    """A group of alternatives. A line break counts as a bar, and an apostrophe may be of any kind or missing."""
    lines = filter(None, map(str.strip, alternatives.splitlines()))
    return "(?:" + "|".join(lines).replace("'", "['’ ]?") + ")"


def phrase_list(phrases: str) -> tuple[str, ...]:
    """Plain phrases, parted by bars or line breaks."""
    return tuple(phrase for line in phrases.strip().splitlines() for phrase in line.strip().split("|"))
