"""People's labels: reading them, how far they agree, and scoring a fit against them."""
