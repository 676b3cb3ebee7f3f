"""The one sampling loop: chains, checkpoints, topic alignment and diagnostics."""
