"""Draws the scenes on which the reference models do worst, and what their queries look at."""

from typing import Any

import numpy as np
import torch
from matplotlib import colormaps

from superseg.model.decoders.spformer import SPFormerDecoder
from superseg.model.settings import InferenceSettings

from ..data.scene import Scene
from ..inference.palette import instance_colours
from ..inference.predictor import Predictor
from ..io.files import write_json
from ..jobs.store import Work
from ..report import MODELS
from ..report.drawing import Camera, Picture
from ..report.failures import Failures
from ..report.scored import Scored
from ..training.device import pick_device

SCENES, QUERIES = 3, 3


def run(work: Work) -> dict[str, float]:
    models = {title: Scored(work.inputs(role)[0]) for role, title in MODELS.items()}
    first, failures, stored = models["SPFormer"], Failures(models), list[dict[str, Any]]()

    def store(figure: str, scene: str, picture: Picture, remark: str = "") -> None:
        picture.image.save(work.folder / (file := f"{len(stored)}.jpg"), quality=82)
        labels = [label._asdict() for label in picture.labels]
        stored.append(
            {"figure": figure, "scene": scene, "title": picture.title, "remark": remark, "labels": labels, "file": file}
        )

    for name in failures.worst_scenes()[:SCENES]:
        camera = Camera(first.scene(name).xyz)
        for picture in first.given(name, camera):
            store("errors", name, picture)
        for title, model in models.items():
            masks, errors = model.found(name, camera, title)
            store("errors", name, masks)
            store("errors", name, errors, failures.errors_in(name, title))

    name = next(iter(first.overlaps))  # It is not picked for its looks.
    scene = first.scene(name)
    camera, truth = Camera(scene.xyz), instance_colours(scene.objects(list(first.classes))[0])
    store("queries", name, Picture("Superpoints", camera.image(instance_colours(scene.superpoint))))
    for title, model in models.items():
        if (starts := model.prediction(name).query_points) is not None:
            store("queries", name, Picture(f"Where {title}'s queries start", camera.image(truth, starts)))
    predictor = Predictor.load(work.inputs("model")[0] / "model.safetensors", InferenceSettings(), pick_device())
    if isinstance(predictor.network.decoder, SPFormerDecoder):
        for title, rgb in _attention(predictor, scene):
            store("attention", name, Picture(title, camera.image(rgb)))
    write_json(work.folder / "pictures.json", stored)
    return {"pictures": len(stored)}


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
