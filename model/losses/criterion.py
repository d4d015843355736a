"""The set-prediction loss of all three methods, for all outputs and scenes at once."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat, SerializeAsAny, model_validator
from torch import Tensor

from ..batch import Pairs, Proposals, Targets
from ..kinds import LOSSES, Kind, chosen_from
from ..layers.memory import in_chunks
from .distances import box_distances, mask_distances, mask_iou, own_pair, weighted_sum
from .matching import matching_costs, one_to_one


class LossSettings(Kind):
    """A term is weighted by the setting of its name, in the matching cost and in the loss alike."""

    kind: str = "set"
    classification: NonNegativeFloat = 0.5  # the weight of the classes' cross-entropy
    bce: NonNegativeFloat = 1.0  # the weight of the masks' binary cross-entropy
    dice: NonNegativeFloat = 1.0  # the weight of the masks' dice loss
    focal: NonNegativeFloat = 0.0  # the weight of the masks' focal loss
    score: NonNegativeFloat = 0.5  # the weight of the predicted IoU's error
    box_l1: NonNegativeFloat = 1.0  # the weight of the boxes' L1 distance, if boxes are proposed
    box_giou: NonNegativeFloat = 1.0  # the weight of the boxes' generalised IoU
    offset: NonNegativeFloat = 3.0  # the weight of the centres' L1 distance, if centres are proposed
    contrastive: NonNegativeFloat = 2.0  # the weight of QueryFormer's contrastive loss
    temperature: PositiveFloat = 0.5  # the contrastive loss's temperature: QueryFormer's ε
    match_radius: NonNegativeFloat = 0.6  # metres from a seed to a centre: QueryFormer's τ
    sum_over_batch: bool = False  # Mask3D adds up its scenes' mask terms, and SPFormer averages them.
    score_min_iou: Annotated[float, Field(ge=0, le=1)] | None = 0.5  # Only better masks learn their IoU.
    focal_alpha: Annotated[float, Field(ge=0, le=1)] = 0.25  # the focal loss's weight inside a mask
    focal_gamma: Annotated[float, Field(ge=1)] = 2.0  # the focal loss's exponent
    iterative_prediction: bool = True  # Every layer's output is supervised, and not only the last.
    # For the next four, SPFormer's paper has 1, 2, false and "absolute".
    no_object: Annotated[float, Field(gt=0)] = 0.1  # the weight of unmatched queries in the cross-entropy
    dice_numerator_offset: NonNegativeFloat = 1.0  # Dice adds this to twice the overlap.
    sum_last_dice: bool = True  # The last output's dice is not divided by the batch size.
    score_error: Literal["squared", "absolute", "bce"] = "squared"  # the predicted IoU's loss

    def match(self, proposals: Proposals, targets: Targets) -> Pairs:
        return one_to_one(matching_costs(proposals, targets, self), targets.counts)

    def terms(
        self, proposals: Proposals, targets: Targets, pairs: Pairs, whole: Sequence[Targets]
    ) -> dict[str, Tensor]:
        """Unweighted, and each [L]."""
        return loss_terms(proposals, targets, pairs, self, self.no_object, whole)

    @model_validator(mode="after")
    def _masks_are_supervised(self) -> Self:
        if not (self.bce or self.dice or self.focal):
            raise ValueError("at least one of bce, dice and focal must be above 0")
        return self


AnyLoss = Annotated[SerializeAsAny[LossSettings], chosen_from(LOSSES)]


def set_loss(
    proposals: Proposals,
    targets: Targets,
    settings: LossSettings,
    whole: Sequence[Targets] = (),
    decoder_losses: Callable[..., dict[str, Tensor]] | None = None,
) -> dict[str, Tensor]:
    """The scalar `loss` and its unweighted terms: SPFormer's Eq. 6. A term with no setting of its name has weight 1.

    If the batch is one part of a `whole`, the parts' losses add up to the whole's.
    """
    if not settings.iterative_prediction:
        proposals = proposals.part(outputs=slice(-1, None))
    pairs = settings.match(proposals, targets)
    terms = settings.terms(proposals, targets, pairs, whole)
    if decoder_losses:
        terms |= decoder_losses(proposals, targets, pairs, settings, whole)
    weighted = {name: term for name, term in terms.items() if name in type(settings).model_fields}
    loss = weighted_sum(weighted, settings).sum()
    for name, term in terms.items():
        if name not in weighted:
            loss = loss + (term.sum() if term.ndim else term)
    return {"loss": loss, **terms}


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
        offsets = pick(proposals.centres, pairs.query) - pick(targets.centres, pairs.instance)
        per_pair["offset"] = offsets.abs().sum(-1)
    terms = dict(zip(per_pair, over_scenes(torch.stack(list(per_pair.values())), pairs.valid, settings, whole)))
    if settings.dice and settings.sum_last_dice and not settings.sum_over_batch:
        terms["dice"] = torch.cat([terms["dice"][:-1], terms["dice"][-1:] * _scenes(whole or [targets])])
    if proposals.scores is not None:
        counted = pairs.valid if settings.score_min_iou is None else pairs.valid & (iou > settings.score_min_iou)
        errors = score_errors(proposals.scores.gather(2, pairs.query), iou, settings)
        terms["score"] = over_scenes(errors, counted, settings, whole)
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
