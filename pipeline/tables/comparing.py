"""`superseg compare`: the difference between two sets of predictions, as a table would give it for two rows."""

from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.rooms import room_of
from ..errors import InputError, some
from ..scoring.class_sets import ClassSet
from ..scoring.metrics import measure
from ..scoring.submission import read_submission, text_files
from .statistics import estimate, scene_weights


def compare(first: Path, second: Path, truth: Path, classes: ClassSet) -> dict[str, dict[str, Any]]:
    """By metric: both scores, their `difference`, and its 95% interval over the rooms, if there are enough."""
    if unpaired := sorted(text_files(first).keys() ^ text_files(second).keys()):
        raise InputError(f"{first} and {second} must hold the same scenes, but only one has {some(unpaired)}")
    sides = [read_submission(predictions, truth, classes) for predictions in (first, second)]
    weights = scene_weights([list(map(room_of, sides[0]))])
    ours, theirs = (measure(list(scenes.values()), classes.scoring, weights) for scenes in sides)
    if np.isnan(ours["mAP"][0]):
        raise InputError(f"{truth}: no instance of a scored class; ids must be 1000 × {classes.name} id + instance")
    found = {}
    for metric in (metric for metric in ours if np.isfinite(ours[metric][0])):
        difference, margin, _ = estimate(ours[metric][None], theirs[metric][None])
        found[metric] = {
            "a": float(ours[metric][0]),
            "b": float(theirs[metric][0]),
            "difference": difference,
            "low": None if margin is None else difference - margin,
            "high": None if margin is None else difference + margin,
        }
    return found
