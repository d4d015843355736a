"""Predicts a split's instances with a trained model."""

from superseg.model.postprocess import Candidates
from superseg.model.settings import InferenceSettings

from ..data.dataset import draw
from ..data.split import Split
from ..inference.candidates import write_candidates
from ..inference.predictions import write_predictions
from ..inference.predictor import Predictor
from ..io.files import write_json
from ..jobs.store import Work
from ..training.device import pick_device


def run(work: Work, inference: InferenceSettings, eps: float | None = None) -> dict[str, float]:
    """With `eps`, DBSCAN runs here and not as a stage of its own."""
    split = Split(work.inputs("scenes"))
    predictor = Predictor.load(work.inputs("model")[0] / "model.safetensors", inference, pick_device(), eps)
    predictions, candidates = {}, {}
    for scene, name in enumerate(split.names):
        predictions[name], found = predictor.with_candidates(draw(split, predictor.sampler, scene))
        if predictor.sampler.superpoint_pooling:  # Logits for every voxel would be gigabytes.
            candidates[name] = Candidates(*(tensor.cpu() for tensor in found))
    write_predictions(work.folder / "predictions.parquet", predictions)
    write_candidates(work.folder / "candidates.parquet", candidates)
    write_json(work.folder / "inference.json", inference.model_dump() | {"eps": eps})
    return {"scenes": len(split)}
