"""What happens around the jobs of a run."""
