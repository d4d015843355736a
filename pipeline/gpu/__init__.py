"""Checking a GPU before it is trusted, and tuning its kernels."""
