"""An analyst's changes to a fit's topics and themes."""
