"""Stored fits, their topic edits and their reports."""
