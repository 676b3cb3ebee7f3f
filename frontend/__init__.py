"""Pages, figures, templates and static files."""
