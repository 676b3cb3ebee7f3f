"""What is computed from a fit. One function gives each report."""
