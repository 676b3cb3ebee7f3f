"""Finding reviews by what they mean: the watch list, and any question."""
