"""Splits each predicted mask into its connected parts, and selects instances among those."""

from superseg.model.settings import InferenceSettings

from ..data.dataset import draw
from ..data.split import Split
from ..data.transform import Sampler
from ..inference.candidates import read_candidates
from ..inference.instances import choose_instances
from ..inference.predictions import read_predictions, write_predictions
from ..io.files import write_json
from ..jobs.store import Work
from ..settings import InputSettings


def run(
    work: Work, class_ids: list[int], input: InputSettings, inference: InferenceSettings, eps: float
) -> dict[str, float]:
    split, sampler = Split(work.inputs("scenes")), Sampler(input, class_ids)
    source = work.inputs("predictions")[0]
    earlier = dict(read_predictions(source / "predictions.parquet"))
    predictions = {}
    for scene, candidates in enumerate(read_candidates(source / "candidates.parquet")):
        name = split.names[scene]
        prediction = choose_instances(candidates, draw(split, sampler, scene), class_ids, inference, eps)
        predictions[name] = prediction._replace(query_points=earlier[name].query_points)
    write_predictions(work.folder / "predictions.parquet", predictions)
    write_json(work.folder / "inference.json", inference.model_dump() | {"eps": eps})
    return {"scenes": len(split)}
