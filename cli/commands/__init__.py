"""One module per group of commands. Each imports its heavy libraries only when it runs."""
