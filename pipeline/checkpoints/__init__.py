"""Converts the checkpoints that the papers' authors released."""
