"""What a fit of many reviews adds: it learns from a sample, or keeps an earlier model, and reads the rest in shards."""
