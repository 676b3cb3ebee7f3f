"""The whystars command."""
