"""Sentences, clauses, tokens and vocabulary."""
