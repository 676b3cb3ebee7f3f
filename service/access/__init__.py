"""Who may do what: keys and browser sessions."""
