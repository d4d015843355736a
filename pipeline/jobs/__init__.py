"""Runs jobs, and stores what they make."""
