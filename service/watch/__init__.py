"""The watch list: grave reviews, found as they arrive."""
