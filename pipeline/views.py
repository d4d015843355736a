"""A frozen backbone's tokens for augmented views of the training scenes."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from superseg.model.batch import Targets, Tokens
from superseg.model.pooling import pool_tokens
from superseg.model.sparse import make_grid
from superseg.model.unet import UNet

from .batches import SceneTargets, join_targets, join_voxels, scene_targets
from .samples import Sample
from .weights import read_tensors, write_tensors

VIEW_SEED = 0  # Views do not follow a training's seed, so that all seeds share them.


class View(NamedTuple):
    features: Tensor  # [S, C]
    targets: SceneTargets


@torch.no_grad()
def encode_view(backbone: UNet, sample: Sample, device: torch.device) -> View:
    voxels = join_voxels([sample]).to(device)
    tokens = pool_tokens(backbone(voxels.features, make_grid(voxels.coords)), voxels)
    return View(tokens.features[0].cpu(), scene_targets(sample))


def join_views(views: list[View]) -> tuple[Tokens, Targets]:
    features = pad_sequence([view.features for view in views], batch_first=True)
    valid = torch.arange(features.shape[1]) < torch.tensor([len(view.features) for view in views])[:, None]
    return Tokens(features, valid), join_targets([view.targets for view in views])


def write_views(path: Path, views: list[View]) -> None:
    """One view of every scene."""
    columns = dict(zip(("features", *SceneTargets._fields), zip(*((v.features, *v.targets) for v in views))))
    lengths = {name: [len(part) for part in parts] for name, parts in columns.items()}
    write_tensors(path, {name: torch.cat(parts) for name, parts in columns.items()}, "features", lengths=lengths)


def read_views(path: Path) -> list[View]:
    tensors, details = read_tensors(path, "features")
    columns = (tensors[name].split(lengths) for name, lengths in details["lengths"].items())
    return [View(features, SceneTargets(*targets)) for features, *targets in zip(*columns)]
