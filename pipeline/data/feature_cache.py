"""A frozen backbone's outputs for augmented views of the training scenes."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from superseg.model.backbones import Backbone
from superseg.model.batch import Level, Pyramid, Targets, Tokens

from ..flatten import flatten, nest
from ..io.weights import read_tensors, write_tensors
from .collate import SceneTargets, join_targets, join_voxels, scene_targets
from .transform import Sample

VIEW_SEED = 0  # Views do not follow a training's seed, so that all seeds share them.

View = dict[str, Tensor]  # one scene's tokens, levels and targets, by dotted name and without a batch axis


@torch.no_grad()
def encode_view(backbone: Backbone, sample: Sample, levels: int, device: torch.device) -> View:
    voxels = backbone.prepare(join_voxels([sample]), levels).to(device)
    tokens = {name: value for name, value in vars(backbone.encode(voxels).to("cpu")).items() if value is not None}
    coarser = {str(number): vars(level) for number, level in enumerate(tokens.pop("levels", ()))}
    encoded = {name: tensor[0] for name, tensor in flatten(tokens | {"levels": coarser}).items()}
    targets = scene_targets(sample)
    # Views are stored end to end, so they may differ only in their first axis.
    return encoded | flatten({"targets": targets._replace(token_masks=targets.token_masks.flatten())._asdict()})


def _targets_of(view: View) -> SceneTargets:
    classes = view["targets.classes"]
    if "targets.token_instance" in view:  # Version 1 gave each token one instance.
        masks = view["targets.token_instance"] == torch.arange(len(classes))[:, None]
    else:
        masks = view["targets.token_masks"].view(len(classes), len(view["valid"]))
    return SceneTargets(masks, classes, view["targets.boxes"], view["targets.centres"])


def join_views(views: list[View]) -> tuple[Tokens, Targets]:
    targets = join_targets([_targets_of(view) for view in views])
    names = [name for name in views[0] if not name.startswith("targets.")]
    padded = nest({name: pad_sequence([view[name] for view in views], batch_first=True) for name in names})
    levels = tuple(Level(**level) for level in padded.pop("levels", {}).values())
    return Pyramid(**padded, levels=levels) if levels else Tokens(**padded), targets


def write_views(path: Path, views: list[View]) -> None:
    """One view of every scene."""
    lengths = {name: [len(view[name]) for view in views] for name in views[0]}
    tensors = {name: torch.cat([view[name] for view in views]) for name in lengths}
    write_tensors(path, tensors, "features", lengths=lengths)


def read_views(path: Path) -> list[View]:
    tensors, details = read_tensors(path, "features")
    columns = {name: tensors[name].split(lengths) for name, lengths in details["lengths"].items()}
    return [dict(zip(columns, parts)) for parts in zip(*columns.values())]
