"""The set-prediction loss, for all outputs and scenes at once."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .batch import Proposals, Targets
from .distances import box_distances, mask_distances, mask_iou, own_pair, weighted_sum
from .matching import Pairs, matching_costs, one_to_one
from .memory import in_chunks
from .settings import LossSettings


def spformer_loss(proposals: Proposals, targets: Targets, settings: LossSettings) -> dict[str, Tensor]:
    """The scalar `loss` (Eq. 6) and its unweighted [L] terms."""
    if not settings.iterative_prediction:
        proposals = proposals.last()
    pairs = one_to_one(matching_costs(proposals, targets, settings), targets.counts)
    per_pair, iou = mask_losses(proposals, targets, pairs, settings)
    if proposals.boxes is not None:
        per_pair |= box_distances(pick(proposals.boxes, pairs.query), pick(targets.boxes, pairs.instance))
    terms = {name: scene_means(values, pairs.valid).mean(1) for name, values in per_pair.items()}
    if settings.dice and settings.sum_last_dice:
        terms["dice"] = torch.cat([terms["dice"][:-1], terms["dice"][-1:] * len(targets.counts)])
    if proposals.scores is not None:
        error = proposals.scores.gather(2, pairs.query) - iou
        error = error.square() if settings.score_error == "squared" else error.abs()
        terms["score"] = scene_means(error, pairs.valid & (iou > 0.5)).mean(1)
    terms["classification"] = class_loss(proposals.class_logits, targets, pairs, settings.no_object)
    return {"loss": weighted_sum(terms, settings).sum(), **terms}


def mask_losses(
    proposals: Proposals, targets: Targets, pairs: Pairs, settings: LossSettings
) -> tuple[dict[str, Tensor], Tensor]:
    """Each pair's mask terms, and its IoU without a gradient; all [L, B, P]."""
    names = [name for name in ("bce", "dice", "focal") if getattr(settings, name)]

    def compare(mask_queries: Tensor, instances: Tensor) -> Tensor:
        logits, masks = proposals.mask_logits(mask_queries), targets.masks(instances)
        terms = mask_distances(logits, masks, proposals.valid, own_pair, settings)
        return torch.cat([*(terms[name] for name in names), mask_iou(logits, masks)[..., None]], -1)

    elements = pairs.query.numel() * proposals.valid.shape[1]
    matched = pick(proposals.mask_queries, pairs.query)
    *terms, iou = in_chunks(elements, compare, matched, pairs.instance, dim=2).unbind(-1)
    return dict(zip(names, terms)), iou.detach()


def class_loss(class_logits: Tensor, targets: Targets, pairs: Pairs, no_object: float) -> Tensor:
    """[L] weighted means of the cross-entropy over all the batch's queries."""
    outputs, scenes, queries, choices = class_logits.shape
    labels = pairs.query.new_full((outputs, scenes, queries + 1), choices - 1)
    matched = targets.classes.expand(outputs, -1, -1).gather(2, pairs.instance)
    # Padding writes to a spare column.
    labels = labels.scatter(2, pairs.query.where(pairs.valid, queries), matched)[..., :queries]
    entropy = F.cross_entropy(class_logits.flatten(0, 2), labels.flatten(), reduction="none").view(outputs, -1)
    weights = torch.where(labels == choices - 1, no_object, 1.0).flatten(1)
    return (entropy * weights).sum(1) / weights.sum(1)


def pick(values: Tensor, index: Tensor) -> Tensor:
    """Rows `index` [L, B, P] of values [(L,) B, any, C], as [L, B, P, C]."""
    values = values.expand(len(index), -1, -1, -1)
    return values.gather(2, index[..., None].expand(-1, -1, -1, values.shape[-1]))


def scene_means(values: Tensor, counted: Tensor) -> Tensor:
    """[L, B, P] to [L, B]; a scene with nothing counted gives 0."""
    return (values * counted).sum(-1) / counted.sum(-1).clamp(min=1)
