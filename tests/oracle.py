"""The released SPFormer's small model and scenes, in our layout."""

import re
from pathlib import Path

import numpy as np
import torch

from superseg.model.segmenter import Segmenter
from superseg.model.settings import SPFormerSettings, UNetSettings
from superseg.pipeline.samples import Sampler
from superseg.pipeline.scene import Scene
from superseg.pipeline.settings import InputSettings

FOLDER = Path(__file__).parent / "oracles"
ARRAYS = dict(np.load(FOLDER / "spformer_small.npz"))
SAMPLER = Sampler(InputSettings(), list(range(1, 19)))

RENAMES = {
    r"^input_conv\.0": "backbone.stem",
    r"^output_layer\.0": "backbone.norm",
    r"^unet": "backbone.levels",
    r"\.u(?=\.)": ".deeper",
    r"\.blocks\.block": ".head.",
    r"\.blocks_tail\.block": ".tail.",
    r"conv_branch\.0": "norm1",
    r"conv_branch\.2": "conv1",
    r"conv_branch\.3": "norm2",
    r"conv_branch\.5": "conv2",
    r"i_branch\.0": "shortcut",
    r"\.conv\.0": ".down_norm",
    r"\.conv\.2": ".down",
    r"\.deconv\.0": ".up_norm",
    r"\.deconv\.2": ".up",
    r"query\.weight": "queries",
    r"input_proj": "memory",
    r"x_mask": "mask_features",
    r"out_norm": "norm",
    r"out_cls": "class_head",
    r"out_score": "score_head",
    r"(cross|self)_attn_layers\.(\d+)\.attn": r"layers.\2.\1_attention",
    r"self_attn_layers\.(\d+)\.norm": r"layers.\1.self_norm",
    r"ffn_layers\.(\d+)\.net\.0": r"layers.\1.feed_forward.0",
    r"ffn_layers\.(\d+)\.net\.3": r"layers.\1.feed_forward.2",
    r"ffn_layers\.(\d+)\.norm": r"layers.\1.feed_forward_norm",
    r"out_proj": "out",
}


def converted(group):
    """The arrays under `weights` or `gradients`, by our names."""
    state = {}
    for key, array in ARRAYS.items():
        prefix, _, name = key.partition("/")
        if prefix != group or re.search(r"^criterion|cross_attn_layers\.\d+\.norm", name):
            continue
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        tensor = torch.from_numpy(array)
        if "in_proj_" in name:
            parts = zip(("query", "key", "value"), tensor.chunk(3))
            state |= {name.replace("in_proj_", f"{part}."): rows for part, rows in parts}
        elif "shortcut" in name:  # spconv reads a 1³ kernel's memory as [in, out].
            state[name] = tensor.reshape(1, -1, len(tensor))
        else:
            state[name] = tensor.flatten(1, 3).permute(1, 2, 0) if tensor.ndim == 5 else tensor
    return state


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
