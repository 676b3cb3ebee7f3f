"""Digests by e-mail and Slack. `sections.py` lists what they say, and `sending.py` sends each once."""
