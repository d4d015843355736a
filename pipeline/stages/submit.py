"""Builds the ScanNet benchmark's zip, and checks it by reading it back."""

import numpy as np

from ..data.split import Split
from ..errors import InputError
from ..inference.predictions import Prediction, read_predictions
from ..io.exports import write_zip
from ..jobs.store import Work
from ..scoring.submission import read_prediction, submission_files, text_files, truth_file


def run(work: Work, name: str, class_ids: list[int], truth: bool, min_confidence: float = 0) -> dict[str, float]:
    """With `truth`, the scenes' labels go into a second zip, which `superseg score` takes as `--gt`."""
    split, archive = Split(work.inputs("scenes")), work.folder / f"{name}.zip"
    predictions = {}
    for scene, found in read_predictions(work.inputs("predictions")[0] / "predictions.parquet"):
        kept = found.confidences >= min_confidence
        predictions[scene] = Prediction(
            found.labels[kept], found.confidences[kept], found.masks[kept], found.point_token
        )
    scenes = [(scene, predictions[scene], index) for index, scene in enumerate(split.names)]
    write_zip(archive, (file for scene, p, i in scenes for file in submission_files(scene, p, split[i].superpoint)))

    listings = text_files(archive)
    for scene, prediction, index in scenes:
        read = read_prediction(listings[scene], split.points[index])
        if not (np.isin(read.labels, class_ids).all() and np.array_equal(read.confidences, prediction.confidences)):
            raise InputError(f"{listings[scene]}: it does not hold the benchmark's classes with our confidences")
    if truth:
        write_zip(
            work.folder / "truth.zip", (truth_file(scene, split[index]) for index, scene in enumerate(split.names))
        )
    return {"scenes": len(listings), "megabytes": archive.stat().st_size / 1e6}
