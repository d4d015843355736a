"""Predicts a split's instances with a trained model."""

from superseg.model.settings import InferenceSettings

from ..device import pick_device
from ..files import write_json
from ..loading import draw
from ..predictions import write_predictions
from ..predictor import Predictor
from ..split import Split
from ..store import Work


def run(work: Work, inference: InferenceSettings) -> dict[str, float]:
    split = Split(work.inputs("scenes"))
    predictor = Predictor.load(work.inputs("model")[0] / "model.safetensors", inference, pick_device())
    predictions = (predictor(draw(split, predictor.sampler, scene)) for scene in range(len(split)))
    write_predictions(work.folder / "predictions.parquet", zip(split.names, predictions))
    write_json(work.folder / "inference.json", inference.model_dump())
    return {"scenes": len(split)}
