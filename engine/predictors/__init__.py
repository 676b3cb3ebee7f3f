"""Models that are trained beside the sampler: sentiment, what labels teach, and sub-ratings."""
