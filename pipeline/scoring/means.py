"""Sums and means in which a class without ground truth is NaN, and is left out."""

import numpy as np


def class_counts(labels: list[np.ndarray], class_ids: list[int]) -> np.ndarray:
    """[scenes, classes] from each scene's labels."""
    return np.array([(own[:, None] == class_ids).sum(0) for own in labels], np.float64)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def class_mean(values: np.ndarray) -> np.ndarray:
    """[R, classes] to [R]."""
    return ratio(np.nansum(values, 1), np.isfinite(values).sum(1))
