"""Splits a scan into small, smooth regions."""
