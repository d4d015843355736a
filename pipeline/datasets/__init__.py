"""Readers of raw datasets, and the generator of demo rooms."""
