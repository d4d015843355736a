"""A training's first weights, from a pretrained backbone or from a whole model."""

import logging
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from superseg.model.decoders import DecoderSettings
from superseg.model.segmenter import Segmenter

from ..errors import InputError, some
from ..io.weights import read_tensors


def backbone_weights(folder: Path) -> dict[str, Tensor]:
    """From the job that made a backbone, or a model."""
    if (folder / "backbone.safetensors").exists():
        return read_tensors(folder / "backbone.safetensors", "backbone")[0]
    state = read_tensors(folder / "model.safetensors", "model")[0]
    return {name.removeprefix("backbone."): tensor for name, tensor in state.items() if name.startswith("backbone.")}


def start_from_model(
    network: Segmenter, decoder: DecoderSettings, folder: Path, known_classes: list[int | None]
) -> dict[str, Any]:
    """Loads all that the two networks share, and returns the model's details.

    `known_classes` has, for each of our classes, its row in the model's class head. Other classes keep their new rows.
    """
    theirs, details = read_tensors(folder / "model.safetensors", "model")
    if details["decoder"]["kind"] != decoder.kind:
        theirs = {name: tensor for name, tensor in theirs.items() if name.startswith("backbone.")}
    ours = network.state_dict()
    for name in _class_head(network, decoder) & theirs.keys():
        if theirs[name].shape[1:] == ours[name].shape[1:]:
            head = ours[name].clone()
            for row, known in enumerate([*known_classes, -1]):  # "No object" is last.
                if known is not None:
                    head[row] = theirs[name][known]
            theirs[name] = head
    if unfit := [name for name in ours if name in theirs and ours[name].shape != theirs[name].shape]:
        raise InputError(f"training.start: the recipe gives other sizes than the model has, in {some(unfit, 3)}")
    if new := network.load_state_dict(theirs, strict=False).missing_keys:
        logging.info(f"{len(new)} tensors are not in that model, and start at random: {some(new, 3)}")
    return details


def _class_head(network: Segmenter, decoder: DecoderSettings) -> set[str]:
    """The tensors that have a row for each class, in any kind of decoder."""
    with torch.device("meta"):
        fewer, more = (decoder.build(network.backbone, classes).state_dict() for classes in (1, 2))
    return {f"decoder.{name}" for name in fewer if fewer[name].shape[:1] != more[name].shape[:1]}
