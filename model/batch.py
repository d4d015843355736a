"""What goes into the networks, and what comes out.

Shapes, here and throughout: N points, V voxels, K voxels of a coarser level, B scenes, S tokens,
Q queries, I instances, P matched pairs, L outputs, C channels, D the decoder's width. A token is
what masks are made of: a superpoint, or a voxel when pooling is off. After a leading B, an axis
is padded to the largest in the batch.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch
from torch import Tensor

ABSENT = -1e4  # The mask logit of padding: its sigmoid and its softplus are exactly zero.


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """From the host, without waiting for what the device is doing."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@dataclass(frozen=True)
class Tensors:
    def to(self, device: torch.device | str, non_blocking: bool = False) -> Self:
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(lambda tensor: tensor.pin_memory())

    def _map(self, function: Callable[[Tensor], Tensor]) -> Self:
        def mapped(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(mapped, value))
            if isinstance(value, Tensors):
                return value._map(function)
            return function(value) if isinstance(value, Tensor) else value

        return replace(self, **{name: mapped(value) for name, value in vars(self).items()})


@dataclass(frozen=True)
class LevelIndex(Tensors):
    keys: Tensor  # [any] the packed coordinates of its voxels, sorted
    slots: Tensor  # [any] each one's index into the flattened [B, K]
    parents: Tensor  # [any] the slot of each voxel of the next finer level
    xyz: Tensor  # [B, K, 3]
    valid: Tensor  # [B, K]


@dataclass(frozen=True)
class PyramidIndex(Tensors):
    """The part of a `Pyramid` that depends only on the scans."""

    xyz: Tensor  # [B, V, 3]
    voxel_token: Tensor  # [B, V]
    valid: Tensor  # [B, V]
    levels: tuple[LevelIndex, ...]  # coarsest first
    cells: Tensor | None  # [B, V, 4]


@dataclass(frozen=True)
class Voxels(Tensors):
    coords: Tensor  # [V, 4] scene, x, y, z; sorted
    features: Tensor  # [V, C]
    xyz: Tensor  # [V, 3] metres
    voxel_token: Tensor  # [V] an index into the flattened [B, S]
    point_voxel: Tensor  # [N] of the points that a token's feature is averaged over, which may be one for each voxel
    point_token: Tensor  # [N] an index into the flattened [B, S]
    valid: Tensor  # [B, S] false on padding
    extent: tuple[int, ...]  # one more than the highest in each column of `coords`
    cells: Tensor | None = None  # [V, 4] on a grid in the scan's own frame: x, y, z, and the row of its first point
    # A network's `prepare` adds these if it needs them.
    index: PyramidIndex | None = None
    anchors: Tensor | None = None  # [B, Q, 3 or more] where the first queries stand


@dataclass(frozen=True)
class Tokens(Tensors):
    features: Tensor  # [B, S, C]
    valid: Tensor  # [B, S]
    anchors: Tensor | None = field(default=None, kw_only=True)  # as in `Voxels`


@dataclass(frozen=True)
class Level(Tensors):
    features: Tensor  # [B, K, C']
    token_features: Tensor  # [B, K, C] the tokens' features, averaged down to this level
    xyz: Tensor  # [B, K, 3]
    valid: Tensor  # [B, K]


@dataclass(frozen=True)
class Pyramid(Tokens):
    xyz: Tensor  # [B, V, 3]
    voxel_token: Tensor  # [B, V] 0 to S - 1
    voxel_valid: Tensor  # [B, V]
    levels: tuple[Level, ...]  # coarsest first
    cells: Tensor | None = None  # [B, V, 4] as in `Voxels`


@dataclass(frozen=True)
class Targets(Tensors):
    token_masks: Tensor  # [B, I, S] which tokens each instance has; false on padding
    classes: Tensor  # [B, I] -1 for an object of no scored class
    boxes: Tensor  # [B, I, 6] the lowest corner, then the highest
    centres: Tensor  # [B, I, 3] the mean of its points
    valid: Tensor  # [B, I] false on padding
    counts: tuple[int, ...]  # instances in each scene

    def masks(self, instances: Tensor) -> Tensor:
        """[..., B, P] instance numbers to their [..., B, P, S] masks."""
        scenes = torch.arange(len(self.token_masks), device=instances.device)
        return self.token_masks[scenes[:, None], instances].float()


@dataclass(frozen=True)
class Proposals(Tensors):
    """Masks are kept as two factors, since the loss needs only the few that are matched."""

    class_logits: Tensor  # [L, B, Q, classes + 1] "no object" last
    mask_queries: Tensor  # [L, B, Q, D]
    mask_features: Tensor  # [B, S, D]
    valid: Tensor  # [B, S]
    scores: Tensor | None = None  # [L, B, Q] the predicted IoU
    boxes: Tensor | None = None  # [L, B, Q, 6]
    anchors: Tensor | None = None  # [L, B, Q, 3] where each query stands
    centres: Tensor | None = None  # [L, B, Q, 3] its anchor, shifted to its instance's centre
    embeddings: Tensor | None = None  # [L, B, Q, D]
    tokens: Tensor | None = None  # [L, B, Q] the token that each query was drawn from
    # QueryFormer's other supervised outputs.
    seed_stages: tuple["Proposals", ...] = ()
    denoising: "Proposals | None" = None

    def mask_logits(self, queries: Tensor) -> Tensor:
        """[L, B, any, D] mask queries to [L, B, any, S] logits."""
        logits = torch.einsum("lbqd,bsd->lbqs", queries, self.mask_features)
        return logits.masked_fill_(~self.valid[:, None], ABSENT)

    def part(self, outputs: slice = slice(None), queries: slice = slice(None)) -> Self:
        per_query: dict[str, Any] = {
            name: value[outputs, :, queries]
            for name, value in vars(self).items()
            if isinstance(value, Tensor) and name not in ("mask_features", "valid")
        }
        return replace(self, **per_query, denoising=self.denoising and self.denoising.part(outputs))


@dataclass(frozen=True)
class Pairs:
    """The queries and instances that are matched, for each output and scene."""

    query: Tensor  # [L, B, P]
    instance: Tensor  # [L, B, P]
    valid: Tensor  # [L, B, P] false on padding
