"""The Overview, and the sentences that it leads with."""
