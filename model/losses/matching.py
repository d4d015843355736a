"""Assigns queries to ground-truth instances."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ..batch import Pairs, Proposals, Targets, upload
from ..layers.memory import in_chunks
from .distances import box_distances, every_pair, mask_distances, weighted_sum

if TYPE_CHECKING:
    from .criterion import LossSettings


@torch.no_grad()
def matching_costs(proposals: Proposals, targets: Targets, settings: "LossSettings") -> Tensor:
    """[L, B, Q, I] (SPFormer's Eq. 3 and 4). Boxes, if proposed, take the place of masks."""
    outputs, scenes, queries, _ = proposals.class_logits.shape
    classes = targets.classes[None, :, None].expand(outputs, scenes, queries, -1)
    # An object of no scored class suits every query.
    probability = proposals.class_logits.softmax(-1).gather(-1, classes.clamp(min=0)).masked_fill(classes < 0, 1)
    costs = -settings.classification * probability
    if proposals.centres is not None:
        costs = costs + settings.offset * (proposals.centres[..., None, :] - targets.centres[:, None]).abs().sum(-1)
    if proposals.boxes is not None:
        return costs + weighted_sum(box_distances(proposals.boxes[..., None, :], targets.boxes[:, None]), settings)
    masks = targets.token_masks.float()

    def mask_costs(mask_queries: Tensor) -> Tensor:
        logits = proposals.mask_logits(mask_queries)
        return weighted_sum(mask_distances(logits, masks, proposals.valid, every_pair, settings), settings)

    elements = outputs * queries * proposals.valid.numel()
    return costs + in_chunks(elements, mask_costs, proposals.mask_queries, dim=2)


def one_to_one(costs: Tensor, counts: tuple[int, ...]) -> Pairs:
    """The cheapest assignment for each output and scene of [L, B, Q, I] costs, in one trip to the host."""
    host = costs.nan_to_num(0, 0, 0).cpu().numpy()  # A NaN reaches the loss, where the trainer reports it.
    found = np.zeros((3, *host.shape[:2], min(host.shape[2:])), np.int64)
    for output, scene in np.ndindex(host.shape[:2]):
        query, instance = linear_sum_assignment(host[output, scene, :, : counts[scene]])
        found[:, output, scene, : len(query)] = query, instance, np.ones_like(query)
    query, instance, valid = upload(torch.from_numpy(found), costs.device)
    return Pairs(query, instance, valid.bool())
