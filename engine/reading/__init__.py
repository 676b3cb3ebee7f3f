"""A user's file becomes one review table and an import report."""
