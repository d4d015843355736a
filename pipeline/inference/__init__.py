"""Segmenting scans with a trained model."""
