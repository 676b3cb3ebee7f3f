"""Work that runs on workers: its rows, attempts and messages."""
