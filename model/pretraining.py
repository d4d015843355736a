"""Teaches a backbone each voxel's class and where its instance lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .backbones import Backbone
from .batch import Tensors, Voxels
from .layers.transformer import mlp
from .sparse import make_grid


@dataclass(frozen=True)
class VoxelTargets(Tensors):
    classes: Tensor  # [V] -1 on background
    vectors: Tensor  # [V, 3] the instance's centre in metres, or the offset to it


class Pretrainer(nn.Module):
    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.class_head = mlp(backbone.width, backbone.width, 1 + classes)
        self.vector_head = mlp(backbone.width, backbone.width, 3)

    def forward(self, voxels: Voxels, targets: VoxelTargets, whole: Sequence[VoxelTargets] = ()) -> dict[str, Tensor]:
        """The scalar `loss` and its terms. If the batch is one part of a `whole`, the parts' add up to the whole's."""
        features = self.backbone(voxels.features, make_grid(voxels.coords, voxels.extent))
        classes = torch.cat([part.classes for part in whole or [targets]])
        entropy = F.cross_entropy(self.class_head(features).float(), targets.classes + 1, reduction="sum")
        errors = (self.vector_head(features).float() - targets.vectors).abs().sum(1)
        semantic = entropy / len(classes)
        position = (errors * (targets.classes >= 0)).sum() / (classes >= 0).sum().clamp(min=1)
        return {"loss": semantic + position, "semantic": semantic, "position": position}
