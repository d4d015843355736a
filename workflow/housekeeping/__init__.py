"""`superseg ls` and `superseg gc`."""
