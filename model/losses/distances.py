"""How far a mask or a box is from its target. Matching and the loss use the same formulas."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

if TYPE_CHECKING:
    from .criterion import LossSettings


Product = Callable[[Tensor, Tensor], Tensor]


def every_pair(values: Tensor, targets: Tensor) -> Tensor:
    """[L, B, Q, S] and [B, I, S] to [L, B, Q, I]."""
    return torch.einsum("lbqs,bis->lbqi", values, targets)


def own_pair(values: Tensor, targets: Tensor) -> Tensor:
    """[L, B, P, S] twice to [L, B, P, 1]."""
    return (values * targets).sum(-1, keepdim=True)


def mask_distances(
    logits: Tensor, targets: Tensor, valid: Tensor, product: Product, settings: "LossSettings"
) -> dict[str, Tensor]:
    """The enabled terms, unweighted, shaped as `product` shapes them. Each is linear in the targets."""
    tokens = valid.sum(-1)[:, None, None]
    probability, miss = logits.sigmoid(), F.softplus(logits)  # `miss` is the BCE where the target is 0.
    terms = {}
    if settings.bce:
        terms["bce"] = (miss.sum(-1, keepdim=True) - product(logits, targets)) / tokens
    if settings.dice:
        target_size = targets.sum(-1)[:, None] if product is every_pair else targets.sum(-1, keepdim=True)
        overlap = 2 * product(probability, targets) + settings.dice_numerator_offset
        terms["dice"] = 1 - overlap / (probability.sum(-1, keepdim=True) + target_size + 1)
    if settings.focal:
        alpha, gamma = settings.focal_alpha, settings.focal_gamma
        outside = (1 - alpha) * probability**gamma * miss
        inside = alpha * (1 - probability) ** gamma * (miss - logits)
        terms["focal"] = (outside.sum(-1, keepdim=True) + product(inside - outside, targets)) / tokens
    return terms


def mask_iou(logits: Tensor, targets: Tensor) -> Tensor:
    """[..., S] twice to the [...] IoU of the binary masks."""
    predicted = (logits > 0).float()
    overlap = (predicted * targets).sum(-1)
    return overlap / (predicted.sum(-1) + targets.sum(-1) - overlap).clamp(min=1)


def box_distances(boxes: Tensor, targets: Tensor) -> dict[str, Tensor]:
    """Broadcastable [..., 6] corners to [...]: the L1 of centre and size in metres, and 1 - GIoU."""
    (low, high), (target_low, target_high) = boxes.chunk(2, -1), targets.chunk(2, -1)
    size, target_size = high - low, target_high - target_low
    l1 = ((low + high - target_low - target_high) / 2).abs() + (size - target_size).abs()
    overlap = _volume((high.minimum(target_high) - low.maximum(target_low)).clamp(min=0))
    union = (_volume(size) + _volume(target_size) - overlap).clamp(min=1e-9)
    hull = _volume(high.maximum(target_high) - low.minimum(target_low)).clamp(min=1e-9)
    return {"box_l1": l1.sum(-1), "box_giou": 2 - overlap / union - union / hull}


def weighted_sum(terms: dict[str, Tensor], settings: "LossSettings") -> Tensor:
    first, *others = terms
    total = getattr(settings, first) * terms[first]
    for name in others:
        total = total.add(terms[name], alpha=getattr(settings, name))
    return total


def _volume(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1] * size[..., 2]
