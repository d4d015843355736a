"""Converts SSTNet's backbone, which the released SPFormer starts from and keeps the layout of."""

import pickle
from itertools import count, takewhile
from pathlib import Path

import torch
from torch import Tensor

from superseg.model.backbones.unet import UNet, UNetSettings

from ..errors import reading
from ..io.weights import write_tensors
from .state import MAX_BYTES, check_fit, count_of, renamed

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
}


def import_backbone(source: Path, folder: Path) -> UNetSettings:
    """Writes `backbone.safetensors`, leaving out whatever heads the checkpoint has."""
    with reading(source):
        state = backbone_layout(load_state(source))
        settings = unet_settings(state)
        state = {k.removeprefix("backbone."): v for k, v in state.items()}
        with torch.device("meta"):
            check_fit(state, UNet(settings))
    write_tensors(folder / "backbone.safetensors", state, "backbone", backbone=settings.model_dump())
    return settings


def backbone_layout(released: dict[str, Tensor]) -> dict[str, Tensor]:
    # spconv 2 stores kernels as [out, x, y, z, in], and spconv 1 as [x, y, z, in, out].
    spconv_2 = released["input_conv.0.weight"].shape[1:4] == (3, 3, 3)
    state = renamed({name: tensor for name, tensor in released.items() if name.startswith(BACKBONE)}, RENAMES)
    for name, tensor in state.items():
        if tensor.ndim != 5:
            continue
        if not spconv_2:
            state[name] = tensor.flatten(0, 2)
        elif "shortcut" in name:  # spconv 2 reads a 1³ kernel's memory as [in, out], whatever its shape says.
            state[name] = tensor.reshape(1, -1, len(tensor))
        else:
            state[name] = tensor.flatten(1, 3).permute(1, 2, 0)
    return state


def load_state(path: Path) -> dict[str, Tensor]:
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


def unet_settings(state: dict[str, Tensor]) -> UNetSettings:
    names = (f"backbone.levels{'.deeper' * depth}.head.0.norm1.weight" for depth in count())
    widths = tuple(len(state[name]) for name in takewhile(state.__contains__, names))
    if not widths:
        raise ValueError("it holds no U-Net under `unet`")
    return UNetSettings(widths=widths, blocks=count_of(state, "backbone.levels.head.{}.norm1.weight"))
