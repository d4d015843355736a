"""Turns a configuration into a graph of jobs."""
