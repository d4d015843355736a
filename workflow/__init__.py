"""Turns a configuration into jobs, and hands them to Snakemake."""
