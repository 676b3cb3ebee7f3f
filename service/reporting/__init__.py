"""Shared reports and outside measures."""
