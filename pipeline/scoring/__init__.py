"""From predictions to scores. Every metric is a function of the overlaps and of a weight for each scene."""

METRICS = ("mAP", "AP50", "AP25")  # the three that every result gives
