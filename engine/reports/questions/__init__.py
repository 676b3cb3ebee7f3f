"""Reports on any question, such as "pets", whose reviews are found by meaning."""
