"""The set-prediction loss of all three methods, for all outputs and scenes at once."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..batch import Proposals, Targets
from ..layers.memory import in_chunks
from ..settings import LossSettings
from .denoising import contrastive_losses, denoising_pairs
from .distances import box_distances, mask_distances, mask_iou, own_pair, weighted_sum
from .matching import Pairs, many_to_one, matching_costs, one_to_one


def set_loss(
    proposals: Proposals, targets: Targets, settings: LossSettings, whole: Sequence[Targets] = ()
) -> dict[str, Tensor]:
    """The scalar `loss`, and its unweighted [L] terms: SPFormer's Eq. 6, QueryFormer's Eq. 13 and 14.

    If the batch is one part of a `whole`, the parts' losses add up to the whole's.
    """
    if not settings.iterative_prediction:
        proposals = proposals.part(outputs=slice(-1, None))
    pairs = one_to_one(matching_costs(proposals, targets, settings), targets.counts)
    terms, extras = loss_terms(proposals, targets, pairs, settings, settings.no_object, whole), {}
    for stage, seeds in enumerate(proposals.seeds, 1):
        assigned = many_to_one(matching_costs(seeds, targets, settings), seeds, targets, settings.match_radius)
        seed_terms = loss_terms(seeds, targets, assigned, settings, settings.no_object, whole)
        extras[f"seeds_{stage}"] = weighted_sum(seed_terms, settings).sum()
    if noisy := proposals.denoising:
        assert proposals.embeddings is not None and noisy.embeddings is not None
        instances = targets.classes.shape[1]
        contrast = contrastive_losses(proposals.embeddings, noisy.embeddings, pairs, instances, settings.temperature)
        terms["contrastive"] = over_scenes(contrast, pairs.valid, settings, whole)
        # Its only unassigned queries are padding, so "no object" has no weight.
        noisy_terms = loss_terms(noisy, targets, denoising_pairs(noisy, targets), settings, 0, whole)
        extras["denoising"] = weighted_sum(noisy_terms, settings).sum()
    return {"loss": sum(extras.values(), weighted_sum(terms, settings).sum()), **terms, **extras}


def loss_terms(
    proposals: Proposals,
    targets: Targets,
    pairs: Pairs,
    settings: LossSettings,
    no_object: float,
    whole: Sequence[Targets] = (),
) -> dict[str, Tensor]:
    """An unweighted [L] term for each thing that is proposed."""
    per_pair, iou = mask_losses(proposals, targets, pairs, settings)
    if proposals.boxes is not None:
        per_pair |= box_distances(pick(proposals.boxes, pairs.query), pick(targets.boxes, pairs.instance))
    if proposals.centres is not None:  # QueryFormer's Eq. 12
        per_pair["offset"] = (
            (pick(proposals.centres, pairs.query) - pick(targets.centres, pairs.instance)).abs().sum(-1)
        )
    terms = dict(zip(per_pair, over_scenes(torch.stack(list(per_pair.values())), pairs.valid, settings, whole)))
    if settings.dice and settings.sum_last_dice and not settings.sum_over_batch:
        terms["dice"] = torch.cat([terms["dice"][:-1], terms["dice"][-1:] * _scenes(whole or [targets])])
    if proposals.scores is not None:
        counted = pairs.valid if settings.score_min_iou is None else pairs.valid & (iou > settings.score_min_iou)
        terms["score"] = over_scenes(
            score_errors(proposals.scores.gather(2, pairs.query), iou, settings), counted, settings, whole
        )
    terms["classification"] = class_loss(proposals.class_logits, targets, pairs, no_object)
    if whole:
        own, *weights = (_class_weight(part, proposals.class_logits.shape[2], no_object) for part in (targets, *whole))
        terms["classification"] = terms["classification"] * own / torch.stack(weights).sum().clamp(min=1e-12)
    return terms


def _class_weight(targets: Targets, queries: int, no_object: float) -> Tensor:
    """What `class_loss` divides by if each instance gets one query. Denoising's is in proportion to it."""
    classed, counts = ((targets.classes >= 0) & targets.valid).sum(1), targets.valid.sum(1)
    if not no_object:
        return classed.sum()
    return (classed * (queries / counts).clamp(max=1) + no_object * (queries - counts).clamp(min=0)).sum()


def _scenes(parts: Sequence[Targets]) -> int:
    return sum(len(part.counts) for part in parts)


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


def score_errors(scores: Tensor, iou: Tensor, settings: LossSettings) -> Tensor:
    """SPFormer's Eq. 5, or QueryFormer's Eq. 11."""
    if settings.score_error == "bce":
        # Torch would refuse a NaN. It reaches the gradient, where the trainer reports it.
        return F.binary_cross_entropy(scores.nan_to_num(0.5), iou, reduction="none")
    return (scores - iou).square() if settings.score_error == "squared" else (scores - iou).abs()


def class_loss(class_logits: Tensor, targets: Targets, pairs: Pairs, no_object: float) -> Tensor:
    """[L] weighted means of the cross-entropy over all the batch's queries. Class -1 is left out."""
    outputs, scenes, queries, choices = class_logits.shape
    labels = pairs.query.new_full((outputs, scenes, queries + 1), choices - 1)
    matched = targets.classes.expand(outputs, -1, -1).gather(2, pairs.instance)
    # Padding writes to a spare column.
    labels = labels.scatter(2, pairs.query.where(pairs.valid, queries), matched)[..., :queries].flatten(1)
    entropy = F.cross_entropy(class_logits.flatten(0, 2), labels.flatten(), ignore_index=-1, reduction="none")
    weights = torch.where(labels == choices - 1, no_object, 1.0) * (labels >= 0)
    return (entropy.view_as(weights) * weights).sum(1) / weights.sum(1).clamp(min=1e-12)


def pick(values: Tensor, index: Tensor) -> Tensor:
    """Rows `index` [L, B, P] of values [(L,) B, any, C], as [L, B, P, C]."""
    values = values.expand(len(index), -1, -1, -1)
    return values.gather(2, index[..., None].expand(-1, -1, -1, values.shape[-1]))


def over_scenes(values: Tensor, counted: Tensor, settings: LossSettings, whole: Sequence[Targets] = ()) -> Tensor:
    """[..., L, B, P] to [..., L], by way of each scene's mean; a scene with nothing counted gives 0."""
    means = (values * counted).sum(-1) / counted.sum(-1).clamp(min=1)
    return means.sum(-1) if settings.sum_over_batch else means.sum(-1) / (_scenes(whole) or means.shape[-1])
