"""A finished fit: its type, its scorer, its stored form and its filters."""
