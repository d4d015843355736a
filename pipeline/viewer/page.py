"""Writes a scene's points, its masks, and any truth into the page."""

from base64 import b64encode
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..data.scene import Scene
from ..geometry.shading import dot_radius, lighting
from ..geometry.voxels import group_boxes
from ..inference.outputs import SIGNATURE
from ..inference.palette import instance_colours
from ..inference.predictions import Prediction
from ..inference.review import OUTCOME_COLOURS, Review
from ..scoring.outcomes import FALSE

MAX_SHOWN = 1_000_000  # points
MAX_OBJECTS = 2**16 - 1  # The page numbers them in 16 bits.
ANGLES = 18  # at which a box is tried around an object


def page(
    title: str, scene: Scene, prediction: Prediction, classes: dict[int, str], min_confidence: float, remark: str | None
) -> str:
    """The scene is in metres, with z up. If it has labels, the page also shows the truth and the errors."""
    review = None if scene.label is None else Review(scene, prediction, classes, min_confidence)
    owner = review.owner if review else prediction.owners(scene.superpoint, min_confidence)
    xyz = (scene.xyz - scene.xyz.mean(0, np.float64)).astype(np.float32)
    masks = _objects(xyz, owner, [classes[label] for label in prediction.labels.tolist()], list(classes.values()))
    colours = instance_colours(np.append(review.colour_numbers if review else np.arange(len(prediction.labels)), 0))
    for row, mask in masks.items():
        mask |= {"confidence": float(prediction.confidences[row]), "colour": colours[row].tolist()}
        if review and review.is_false[row]:
            mask |= {"outcome": FALSE, "remark": FALSE}
    truths, truth = {}, np.full(len(xyz), -1)
    if review:
        truths, truth = _objects(xyz, review.truth, review.true_classes, list(classes.values())), review.truth
        for row, colour in zip(truths, instance_colours(np.arange(len(truths) + 1)).tolist()):
            truths[row] |= {"outcome": review.outcomes[row], "remark": review.remarks[row], "colour": colour}
    if len(masks) + len(truths) > MAX_OBJECTS:
        raise ValueError(f"a page can show {MAX_OBJECTS:,} objects")

    rows = np.sort(np.random.default_rng(0).permutation(len(xyz))[:MAX_SHOWN])
    mask_number = np.cumsum(np.bincount(owner + 1) > 0) - (owner < 0).any()
    radius = dot_radius(xyz[rows])
    arrays = {
        "position": xyz[rows].astype("<f4"),
        "colour": np.column_stack([scene.rgb[rows], 255 * lighting(xyz[rows], radius)]).astype(np.uint8),
        "owners": np.column_stack(
            [mask_number[owner[rows] + 1], (truth[rows] + 1 + len(masks)) * (truth[rows] >= 0)]
        ).astype("<u2"),
    }
    data = {
        "arrays": {name: b64encode(array.tobytes()).decode() for name, array in arrays.items()},
        "masks": list(masks.values()),
        "truths": list(truths.values()),
        "outcomeColours": OUTCOME_COLOURS,
        "radius": radius,
        "box": np.quantile(xyz[rows], [0.002, 0.998], 0).ravel().tolist(),
    }
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template("page.html").render(signature=SIGNATURE, title=title, remark=remark, data=data)


def _objects(xyz: np.ndarray, owner: np.ndarray, names: list[str], classes: list[str]) -> dict[int, dict[str, Any]]:
    """By number, those that own some of the [N, 3] points."""
    counts = np.bincount(owner + 1, minlength=len(names) + 1)[1:]
    boxes, sizes = group_boxes(xyz, owner, len(names)), _sizes(xyz, owner, len(names))
    class_colours = dict(zip(classes, instance_colours(np.arange(len(classes))).tolist()))
    return {
        row: {
            "number": number,
            "name": names[row],
            "classColour": class_colours[names[row]],
            "points": int(counts[row]),
            "box": boxes[row].tolist(),
            "size": sizes[row].tolist(),
        }
        for number, row in enumerate(np.flatnonzero(counts).tolist(), 1)
    }


def _sizes(xyz: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    """[count, 3] length, width and height of the upright box that covers the least floor."""
    sides = []
    for angle in np.linspace(0, np.pi / 2, ANGLES, endpoint=False):
        cos, sin = np.cos(angle), np.sin(angle)
        boxes = group_boxes(xyz @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], np.float32), owner, count)
        sides.append(boxes[:, 3:] - boxes[:, :3])
    least = np.array(sides)[np.array(sides)[..., :2].prod(2).argmin(0), np.arange(count)]
    return np.column_stack([least[:, :2].max(1), least[:, :2].min(1), least[:, 2]])
