"""Networks and losses. Nothing here reads a file or knows of the workflow."""
