"""Converts the released SPFormer checkpoint, and the SSTNet backbone that it starts from."""

import pickle
import re
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from superseg.model.backbones.unet import UNet, UNetSettings
from superseg.model.decoders.spformer import SPFormerDecoder, SPFormerSettings

from ..datasets.scannet import CLASSES
from ..errors import reading, some
from ..io.weights import write_tensors
from ..settings import InputSettings, MeshSuperpointSettings

MAX_BYTES = 2_000_000_000  # The released model with its optimizer would take a tenth of this.
UNUSED = r"criterion\.|decoder\.cross_attn_layers\.\d+\.norm\."
BACKBONE = ("input_conv.", "unet.", "output_layer.")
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


def import_model(source: Path, folder: Path, heads: int) -> None:
    """Writes `model.safetensors`. The number of attention heads is the one size that no shape gives away."""
    with reading(source):
        state = our_layout(_load(source))
        backbone, (queries, width) = _unet_settings(state), state["decoder.queries"].shape
        decoder = SPFormerSettings(
            layers=_count(state, "decoder.layers.{}.self_norm.weight"),
            queries=queries,
            width=width,
            heads=heads,
            hidden=len(state["decoder.layers.0.feed_forward.0.weight"]),
        )
        with torch.device("meta"):
            parts = {"backbone": UNet(backbone), "decoder": SPFormerDecoder(decoder, backbone.widths[0], len(CLASSES))}
            _check(state, nn.ModuleDict(parts))
    settings = {
        "superpoints": MeshSuperpointSettings(),
        "input": InputSettings(),
        "backbone": backbone,
        "decoder": decoder,
    }
    details: dict[str, Any] = {name: section.model_dump() for name, section in settings.items()}
    write_tensors(folder / "model.safetensors", state, "model", data="ScanNetV2", class_ids=list(CLASSES), **details)


def import_backbone(source: Path, folder: Path) -> UNetSettings:
    """Writes `backbone.safetensors`, leaving out whatever heads the checkpoint has."""
    with reading(source):
        state = our_layout({name: tensor for name, tensor in _load(source).items() if name.startswith(BACKBONE)})
        settings, state = _unet_settings(state), {k.removeprefix("backbone."): v for k, v in state.items()}
        with torch.device("meta"):
            _check(state, UNet(settings))
    write_tensors(folder / "backbone.safetensors", state, "backbone", backbone=settings.model_dump())
    return settings


def our_layout(released: dict[str, Tensor]) -> dict[str, Tensor]:
    # spconv 2 stores kernels as [out, x, y, z, in], and spconv 1 as [x, y, z, in, out].
    spconv_2 = released["input_conv.0.weight"].shape[1:4] == (3, 3, 3)
    state: dict[str, Tensor] = {}
    for name, tensor in released.items():
        if re.match(UNUSED, name):
            continue
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        if "in_proj_" in name:
            parts = zip(("query", "key", "value"), tensor.chunk(3))
            state |= {name.replace("in_proj_", f"{part}."): rows.clone() for part, rows in parts}
        elif tensor.ndim != 5:
            state[name] = tensor
        elif not spconv_2:
            state[name] = tensor.flatten(0, 2)
        elif "shortcut" in name:  # spconv 2 reads a 1³ kernel's memory as [in, out], whatever its shape says.
            state[name] = tensor.reshape(1, -1, len(tensor))
        else:
            state[name] = tensor.flatten(1, 3).permute(1, 2, 0)
    return state


def _load(path: Path) -> dict[str, Tensor]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"over the limit of {MAX_BYTES:,} bytes")
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError):
        raise ValueError("not a PyTorch checkpoint of plain tensors; pickled objects are never loaded") from None
    state = saved.get("model", saved.get("state_dict", saved)) if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(isinstance(value, Tensor) for value in state.values()):
        raise ValueError("it holds no state dict")
    return {str(name).removeprefix("module."): tensor for name, tensor in state.items()}


def _count(state: dict[str, Tensor], pattern: str) -> int:
    return len(list(takewhile(lambda index: pattern.format(index) in state, count())))


def _unet_settings(state: dict[str, Tensor]) -> UNetSettings:
    names = (f"backbone.levels{'.deeper' * depth}.head.0.norm1.weight" for depth in count())
    widths = tuple(len(state[name]) for name in takewhile(state.__contains__, names))
    if not widths:
        raise ValueError("it holds no U-Net under `unet`")
    return UNetSettings(widths=widths, blocks=_count(state, "backbone.levels.head.{}.norm1.weight"))


def _check(state: dict[str, Tensor], network: nn.Module) -> None:
    expected = network.state_dict()
    faults = {
        "has nothing for": [name for name in expected if name not in state],
        "has unknown tensors:": [name for name in state if name not in expected],
        "has the wrong shape for": [k for k, v in state.items() if k in expected and v.shape != expected[k].shape],
        "has values that are not finite in": [name for name, tensor in state.items() if not tensor.isfinite().all()],
    }
    for fault, names in faults.items():
        if names:
            raise ValueError(f"it {fault} {some(names, 5)}")
