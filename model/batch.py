"""What goes into the networks, and what comes out.

Shapes, here and throughout: N points, V voxels, B scenes, S tokens, Q queries, I instances,
P matched pairs, L outputs, C channels, D the decoder's width. A token is what masks are made of:
a superpoint, or a voxel when pooling is off. S and I are padded to the largest in the batch.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

ABSENT = -1e4  # The mask logit of padding: its sigmoid and its softplus are exactly zero.


@dataclass(frozen=True)
class Tensors:
    def to(self, device: torch.device) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        moved = {k: v.to(device) for k, v in values.items() if isinstance(v, Tensor | Tensors)}
        return replace(self, **moved)


@dataclass(frozen=True)
class Voxels(Tensors):
    coords: Tensor  # [V, 4] scene, x, y, z; sorted
    features: Tensor  # [V, C]
    point_voxel: Tensor  # [N]
    point_token: Tensor  # [N] an index into the flattened [B, S]
    valid: Tensor  # [B, S] false on padding


@dataclass(frozen=True)
class Tokens(Tensors):
    features: Tensor  # [B, S, C]
    valid: Tensor  # [B, S]


@dataclass(frozen=True)
class Targets(Tensors):
    token_instance: Tensor  # [B, S] -1 on background and padding
    classes: Tensor  # [B, I]
    boxes: Tensor  # [B, I, 6] the lowest corner, then the highest
    counts: tuple[int, ...]  # instances in each scene

    def masks(self, instances: Tensor) -> Tensor:
        """[..., B, P] instance numbers to their [..., B, P, S] masks."""
        return (self.token_instance[:, None] == instances[..., None]).float()


@dataclass(frozen=True)
class Proposals(Tensors):
    """Masks are kept as two factors, since the loss needs only the few that are matched."""

    class_logits: Tensor  # [L, B, Q, classes + 1] "no object" last
    mask_queries: Tensor  # [L, B, Q, D]
    mask_features: Tensor  # [B, S, D]
    valid: Tensor  # [B, S]
    scores: Tensor | None = None  # [L, B, Q] the predicted IoU
    boxes: Tensor | None = None  # [L, B, Q, 6]

    def mask_logits(self, queries: Tensor) -> Tensor:
        """[L, B, any, D] mask queries to [L, B, any, S] logits."""
        logits = torch.einsum("lbqd,bsd->lbqs", queries, self.mask_features)
        return logits.masked_fill_(~self.valid[:, None], ABSENT)

    def last(self) -> Self:
        """Only the last output, with L = 1."""
        whole = ("mask_features", "valid")
        return replace(self, **{k: v[-1:] for k, v in vars(self).items() if v is not None and k not in whole})
