"""The raw datasets, each in a file of its own, and the generator of demo rooms."""
