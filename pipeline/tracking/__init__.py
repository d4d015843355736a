"""Mirrors the store in MLflow."""
