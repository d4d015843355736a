"""Scores a split's predictions."""

import logging

import numpy as np

from ..boxes import box_average_precision
from ..coverage import query_rates
from ..errors import InputError
from ..files import write_json
from ..metrics import summarise
from ..overlaps import scene_overlaps, write_overlaps
from ..predictions import read_predictions
from ..scene import read_scene
from ..split import Split
from ..store import Work


def run(work: Work, classes: dict[int, str]) -> dict[str, float]:
    split = Split(work.inputs("scenes"))
    paths = dict(zip(split.names, split.paths))
    overlaps = {
        name: scene_overlaps(prediction, read_scene(paths[name]), list(classes))
        for name, prediction in read_predictions(work.inputs("predictions")[0] / "predictions.parquet")
    }
    scores = summarise(overlaps.values(), classes)
    if scores["mAP"] is None:
        raise InputError("The validation scenes hold no instance of an evaluated class with 100 points or more.")
    for name, threshold in {"box_AP50": 0.5, "box_AP25": 0.25}.items():
        scores[name] = 100 * float(np.nanmean(box_average_precision(overlaps.values(), list(classes), threshold)))
    scores |= query_rates(overlaps.values())
    write_overlaps(work.folder / "overlaps.parquet", overlaps)
    write_json(work.folder / "scores.json", scores)
    logging.info("mAP {mAP:.1f}, AP50 {AP50:.1f}, AP25 {AP25:.1f}".format_map(scores))
    return {name: value for name, value in scores.items() if name != "classes"} | {"scenes": len(overlaps)}
