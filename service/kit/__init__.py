"""Settings, the database and other plumbing that every use case needs."""
