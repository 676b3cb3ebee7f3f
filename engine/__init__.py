"""Statistics only: tables and arrays in, results out."""
