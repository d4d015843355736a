"""Splits each predicted mask into its connected parts, and selects instances among those."""

import torch

from superseg.model.postprocess import Candidates
from superseg.model.settings import InferenceSettings

from ..data.dataset import draw
from ..data.split import Split
from ..data.transform import Sampler
from ..geometry.dbscan import split_masks
from ..inference.candidates import prediction_from, read_candidates
from ..inference.predictions import read_predictions, write_predictions
from ..jobs.store import Work
from ..settings import InputSettings


def run(
    work: Work, class_ids: list[int], input: InputSettings, inference: InferenceSettings, eps: float
) -> dict[str, float]:
    split, sampler, source = Split(work.inputs("scenes")), Sampler(input, class_ids), work.inputs("predictions")[0]
    earlier, predictions, added = dict(read_predictions(source / "predictions.parquet")), {}, 0
    for scene, (name, whole) in enumerate(
        zip(split.names, read_candidates(source / "candidates.parquet"), strict=True)
    ):
        sample, masks = draw(split, sampler, scene), (whole.logits > 0).numpy()
        rows, parts = split_masks(masks, sample.xyz, sample.point_voxel, sample.point_token, eps)
        candidates = Candidates(whole.ranking[rows], whole.logits[rows] * torch.from_numpy(parts))
        prediction = prediction_from(candidates, sample.point_token, class_ids, inference)
        predictions[name] = prediction._replace(query_points=earlier[name].query_points)
        added += len(rows) - int(masks.any(1).sum())
    write_predictions(work.folder / "predictions.parquet", predictions)
    return {"scenes": len(split), "mean_added_masks": added / len(split)}
