"""Plotly figures of reports."""
