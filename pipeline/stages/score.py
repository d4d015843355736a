"""Scores a split's predictions."""

from ..data.scene import read_scene
from ..data.split import Split
from ..errors import InputError
from ..inference.predictions import read_predictions
from ..io.files import write_json
from ..jobs.store import DETAIL, Work
from ..scoring.metrics import summarise
from ..scoring.overlaps import scene_overlaps, write_overlaps
from ..settings import Scoring


def run(work: Work, **settings: object) -> dict[str, float]:
    split, scoring = Split(work.inputs("scenes")), Scoring.model_validate(settings)
    paths = dict(zip(split.names, split.paths))
    overlaps = {
        name: scene_overlaps(prediction, read_scene(paths[name]), list(scoring.classes))
        for name, prediction in read_predictions(work.inputs("predictions")[0] / "predictions.parquet")
    }
    scores = summarise(list(overlaps.values()), scoring)
    if scores["mAP"] is None:
        raise InputError("The validation scenes hold no instance of an evaluated class with 100 points or more.")
    write_overlaps(work.folder / "overlaps.parquet", overlaps)
    write_json(work.folder / "scores.json", scores)
    DETAIL.info("mAP {mAP:.1f}, AP50 {AP50:.1f}, AP25 {AP25:.1f}".format_map(scores))
    return {name: value for name, value in scores.items() if isinstance(value, float)} | {"scenes": len(overlaps)}
