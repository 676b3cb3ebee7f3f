"""One file per model: its state, start, sweep and draws."""
