"""Finds and identifies a study's raw data."""
