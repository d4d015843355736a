"""Reads predictions that another codebase made, in the benchmark's format."""

from pathlib import Path

import numpy as np

from ..data.split import Split
from ..errors import InputError, some
from ..inference.predictions import Prediction, write_predictions
from ..jobs.store import Work
from ..scoring.submission import read_prediction, text_files


def run(work: Work, raw: str, class_ids: list[int]) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files."""
    split, source = Split(work.inputs("scenes")), Path(work.job.paths["raw"])
    listings = text_files(source)
    if missing := [name for name in split.names if name not in listings]:
        raise InputError(f"{source}: no predictions for {some(missing)}. Give a scene without any an empty file.")
    predictions, skipped = {}, 0
    for name, points in zip(split.names, split.points):
        found = read_prediction(listings[name], points)
        scored = np.isin(found.labels, class_ids)
        kept = scored & found.masks.any(1)
        skipped += int((~scored).sum())
        predictions[name] = _by_token(found.labels[kept], found.confidences[kept], found.masks[kept])
    count = sum(len(prediction.labels) for prediction in predictions.values())
    if skipped > count:
        raise InputError(f"{source}: most of its class ids are not the dataset's, {some(list(map(str, class_ids)))}")
    work.facts["raw_files"] = {source.name: raw}
    write_predictions(work.folder / "predictions.parquet", predictions)
    return {"scenes": len(split), "predictions": count, "skipped": skipped}


def _by_token(labels: np.ndarray, confidences: np.ndarray, masks: np.ndarray) -> Prediction:
    """The points that lie in the same [I, N] masks share a token, which takes a small part of the room."""
    bits = np.ascontiguousarray(np.packbits(np.pad(masks, ((0, 1), (0, 0))), 0).T)
    _, first, token = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    return Prediction(labels.astype(np.int32), confidences.astype(np.float32), masks[:, first], token.astype(np.int32))
