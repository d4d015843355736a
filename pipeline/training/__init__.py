"""Training a network, and resuming it."""
