"""For queries that are drawn from the superpoints: each learns the object that holds its superpoint."""

import torch

from ..batch import Pairs, Proposals, Targets
from .criterion import LossSettings


class AnchoredLoss(LossSettings):
    kind: str = "anchored"

    def match(self, proposals: Proposals, targets: Targets) -> Pairs:
        if proposals.tokens is None:
            raise ValueError("the loss `anchored` needs a decoder whose queries are drawn from the superpoints")
        drawn = proposals.tokens
        held, instance = targets.token_masks.take_along_dim(drawn[0, :, None], 2).byte().max(1)
        query = torch.arange(drawn.shape[2], device=drawn.device)
        return Pairs(*(part.expand_as(drawn) for part in (query, instance, held.bool())))
