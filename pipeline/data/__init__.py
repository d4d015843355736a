"""From prepared scenes to the batches that a network takes."""
