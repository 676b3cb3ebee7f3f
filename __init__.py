"""whystars tells an analyst why reviews get the stars they do."""
