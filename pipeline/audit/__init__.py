"""Checks that a results folder's tables follow from its records."""
