"""Draws validation scenes, the reference models' predictions, and what their queries look at."""

from itertools import islice

import numpy as np
import torch
from matplotlib import colormaps

from superseg.model.decoders.spformer import SPFormerDecoder
from superseg.model.settings import InferenceSettings

from ..data.scene import Scene
from ..data.split import Split
from ..inference.palette import instance_colours
from ..inference.predictions import read_predictions
from ..inference.predictor import Predictor
from ..io.files import write_json
from ..jobs.store import Work
from ..report import MODELS
from ..report.drawing import Camera
from ..training.device import pick_device

SCENES, QUERIES, MIN_CONFIDENCE = 2, 3, 0.3


def run(work: Work) -> dict[str, float]:
    """The scenes are the split's first, and are not picked for their looks."""
    split, pictures = Split(work.inputs("scenes")), list[dict[str, str]]()
    predictor = Predictor.load(work.inputs("model")[0] / "model.safetensors", InferenceSettings(), pick_device())
    predictions = {
        title: [p for _, p in islice(read_predictions(work.inputs(role)[0] / "predictions.parquet"), SCENES)]
        for role, title in MODELS.items()
    }
    for index, name in enumerate(split.names[:SCENES]):
        scene = split[index]
        truth, camera = instance_colours(scene.objects(predictor.sampler.class_ids)[0]), Camera(scene.xyz)
        inputs = {"Input": scene.rgb, "Superpoints": instance_colours(scene.superpoint), "Truth": truth}
        panels: list[tuple[str, str, np.ndarray, np.ndarray | None]] = [("scene", *v, None) for v in inputs.items()]
        for title, each in predictions.items():
            panels.append(
                ("scene", title, instance_colours(each[index].owners(scene.superpoint, MIN_CONFIDENCE)), None)
            )
            if each[index].query_points is not None:
                panels.append(("queries", title, truth, each[index].query_points))
        if index == 0 and isinstance(predictor.network.decoder, SPFormerDecoder):
            panels += [("attention", *panel, None) for panel in _attention(predictor, scene)]
        for figure, title, rgb, marked in panels:
            pictures.append({"figure": figure, "scene": name, "title": title, "file": f"{len(pictures)}.jpg"})
            camera.draw(work.folder / pictures[-1]["file"], rgb, marked)
    write_json(work.folder / "pictures.json", pictures)
    return {"pictures": len(pictures)}


def _attention(predictor: Predictor, scene: Scene) -> list[tuple[str, np.ndarray]]:
    """SPFormer's Figure 5: the last layer's weights for the most confident queries, then their masks."""
    decoder, sample, seen = predictor.network.decoder, predictor.sampler(scene), list[torch.Tensor]()
    assert isinstance(decoder, SPFormerDecoder)
    attention = decoder.layers[-1].get_submodule("cross_attention")
    with attention.register_forward_hook(lambda module, inputs, _: seen.append(module.weights(*inputs[:2], inputs[3]))):
        candidates = predictor.with_candidates(sample)[1]
    best = candidates.ranking.amax(1).argsort(descending=True)[:QUERIES]
    weights, masks = (rows[best].cpu().numpy() for rows in (seen[0][0], candidates.logits > 0))
    heat = 255 * colormaps["viridis"]((weights / weights.max(1, keepdims=True)) ** 0.5)[..., :3]
    panels = [(f"Attention of query {query}", own[sample.point_token]) for query, own in zip(best.tolist(), heat)]
    colours = (instance_colours(mask[sample.point_token] - 1) for mask in masks)
    return panels + [(f"Mask of query {query}", own) for query, own in zip(best.tolist(), colours)]
