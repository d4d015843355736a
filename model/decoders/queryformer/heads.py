"""The prediction heads that every layer shares."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from superseg.model.batch import Proposals
from superseg.model.layers.transformer import mlp
from superseg.model.precision import autocast_once

if TYPE_CHECKING:
    from .decoder import QueryFormerSettings


class Heads(nn.Module):
    """The offset and IoU heads belong to query initialization, and come with it."""

    def __init__(self, settings: "QueryFormerSettings", classes: int) -> None:
        super().__init__()
        width = settings.width
        self.norm = nn.LayerNorm(width)
        self.classes = nn.Linear(width, classes + 1)
        self.mask = mlp(width, width, width)
        self.iou = self.offset = None
        if settings.qim:
            self.iou = mlp(width, width, 1)
            self.offset = mlp(width, width, width).extend([nn.ReLU(), last := nn.Linear(width, 3)])
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)

    def forward(self, states: Tensor, anchors: Tensor, mask_features: Tensor, valid: Tensor) -> Proposals:
        """From [L, B, Q, D] states at [L, B, Q, 3] anchors. The outputs are float32 under autocast too."""
        embeddings = self.norm(states)
        normed = autocast_once(embeddings)
        return Proposals(
            self.classes(normed).float(),
            self.mask(normed).float(),
            mask_features.float(),
            valid,
            scores=self.iou(normed.detach()).squeeze(-1).float().sigmoid() if self.iou else None,
            anchors=anchors,
            centres=self._shift(normed, anchors) if self.offset else None,
            embeddings=embeddings.float(),
        )

    @torch.no_grad()
    def guide(self, states: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
        """What the next layer needs: [B, Q, D] mask queries, and its [B, Q, 3] anchors."""
        normed = autocast_once(self.norm(states))
        return self.mask(normed), self._shift(normed, anchors)

    def _shift(self, normed: Tensor, anchors: Tensor) -> Tensor:
        return anchors + self.offset(normed) if self.offset else anchors  # Eq. 6
