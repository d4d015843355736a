"""From predictions to scores. Every metric is a function of the overlaps and of a weight for each scene."""
