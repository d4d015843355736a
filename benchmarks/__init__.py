"""Our stages timed beside their peers."""
