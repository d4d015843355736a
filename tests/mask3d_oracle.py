"""The released Mask3D's small model and scenes."""

import numpy as np
import torch

from superseg.model.backbones.res16unet import Res16UNetSettings
from superseg.model.segmenter import Segmenter
from superseg.pipeline.checkpoints.mask3d import our_layout
from superseg.pipeline.data.scene import Scene, renumbered
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES

from .cases import published
from .oracle import FOLDER

ARRAYS = dict(np.load(FOLDER / "mask3d_small.npz"))
RECIPE = published("queryformer")
BACKBONE = Res16UNetSettings(stem_width=8, down_widths=(8, 10, 12, 16), up_widths=(16, 12, 10, 10))
DECODER = {
    "queries": 10,
    "width": 24,
    "heads": 4,
    "hidden": 40,
    "qim": False,
    "cluster_layer": False,
    "denoising": False,
}
EPS = 0.11


def released(group):
    """The arrays under a prefix such as `weights/`, by the released names."""
    names = {key: key.removeprefix(group).removeprefix("model.") for key in ARRAYS if key.startswith(group)}
    return {
        name if name.startswith("criterion") else f"model.{name}": torch.from_numpy(ARRAYS[key])
        for key, name in names.items()
    }


def network(mode):
    decoder = RECIPE.decoder.model_copy(update=DECODER | {"superpoint_pooling": mode == "segments"})
    model = Segmenter(BACKBONE, decoder, 18, inputs=3)
    model.load_state_dict(our_layout(released("weights/")))
    return model


def sampler(mode):
    return Sampler(RECIPE.input, list(CLASSES), mode == "segments")


def scene(number):
    xyz, rgb, superpoint, label, instance = (
        ARRAYS[f"scene{number}/{name}"] for name in ("xyz", "rgb", "superpoint", "label", "instance")
    )
    return Scene(xyz, rgb, renumbered(superpoint), label, instance + 1)


def assert_instances(prediction, number, prefix, subset=False):
    """The release also lists empty masks. With `subset`, ours may have further instances."""
    labels, confidences, masks = (ARRAYS[f"{prefix}_{name}"] for name in ("label", "confidence", "mask"))
    ours = prediction.masks[:, scene(number).superpoint if prediction.point_token is None else prediction.point_token]
    rows = np.flatnonzero(masks.any(1))
    assert subset or len(ours) == len(rows)
    for row in rows:
        same = (prediction.labels == labels[row]) & (ours == masks[row]).all(1)
        assert abs(prediction.confidences[same] - confidences[row]).min() <= 1e-5 * confidences.max()
    assert (np.diff(prediction.confidences) <= 0).all()
