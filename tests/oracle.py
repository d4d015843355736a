"""The released SPFormer's small model and scenes, in our layout."""

from pathlib import Path

import numpy as np
import torch

from superseg.model.backbones.unet import UNetSettings
from superseg.model.decoders.spformer import SPFormerSettings
from superseg.model.segmenter import Segmenter
from superseg.pipeline.checkpoints.spformer import our_layout
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.settings import InputSettings

FOLDER = Path(__file__).parent / "oracles"
ARRAYS = dict(np.load(FOLDER / "spformer_small.npz"))
SAMPLER = Sampler(InputSettings(), list(range(1, 19)))


def released(group):
    """The arrays under `weights` or `gradients`."""
    return {key.partition("/")[2]: torch.from_numpy(array) for key, array in ARRAYS.items() if key.startswith(group)}


def converted(group):
    return our_layout(released(group))


def network():
    decoder = SPFormerSettings(layers=2, queries=12, width=32, heads=4, hidden=64)
    model = Segmenter(UNetSettings(widths=(8, 16, 24)), decoder, 18)
    model.load_state_dict(converted("weights"))
    return model


def sample(number):
    xyz, rgb, superpoint, instance, label = (
        ARRAYS[f"scene{number}/{name}"] for name in ("xyz", "rgb", "superpoint", "instance", "class")
    )
    return SAMPLER(Scene(xyz, rgb, superpoint, label + 1, instance + 1))


def error(ours, theirs):
    return np.abs(np.asarray(torch.as_tensor(ours).detach().cpu()) - theirs).max() / np.abs(theirs).max()
