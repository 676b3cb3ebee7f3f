"""Datasets and their reviews: uploads, imports, undos and deletions."""
