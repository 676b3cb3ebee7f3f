"""Pulling reviews from files at URLs and from review services. `kinds.py` lists them."""
