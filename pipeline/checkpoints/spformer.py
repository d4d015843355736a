"""Converts the released SPFormer's checkpoint."""

import re
from pathlib import Path

import torch
from torch import Tensor

from superseg.model.backbones.unet import UNetSettings
from superseg.model.decoders.spformer import SPFormerSettings
from superseg.model.segmenter import Segmenter

from ..datasets.scannet import CLASSES
from ..settings import InputSettings
from .catalogue import Release
from .sstnet import BACKBONE, backbone_layout, load_state, unet_settings
from .state import check_fit, count_of, renamed

RELEASE = Release("", "scannet", (56.3, 73.9, 82.9))
UNUSED = r"criterion\.|decoder\.cross_attn_layers\.\d+\.norm\."
RENAMES = {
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


def convert(source: Path, heads: int | None) -> dict[str, Tensor]:
    """Our weights."""
    state = our_layout(load_state(source))
    _, backbone, decoder = settings_of(state, heads)
    with torch.device("meta"):
        check_fit(state, Segmenter(backbone, decoder, len(CLASSES)))
    return state


def settings_of(state: dict[str, Tensor], heads: int | None) -> tuple[InputSettings, UNetSettings, SPFormerSettings]:
    """From our weights. The number of attention heads is the one size that no shape gives away."""
    queries, width = state["decoder.queries"].shape
    decoder = SPFormerSettings(
        layers=count_of(state, "decoder.layers.{}.self_norm.weight"),
        queries=queries,
        width=width,
        heads=heads or 8,
        hidden=len(state["decoder.layers.0.feed_forward.0.weight"]),
    )
    return InputSettings(), unet_settings(state), decoder


def our_layout(released: dict[str, Tensor]) -> dict[str, Tensor]:
    rest = {
        name: tensor for name, tensor in released.items() if not (name.startswith(BACKBONE) or re.match(UNUSED, name))
    }
    return backbone_layout(released) | renamed(rest, RENAMES)
