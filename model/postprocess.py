"""From a decoder's proposals to a scene's final instances."""

from typing import NamedTuple

import torch
from torch import Tensor

from .batch import Proposals
from .layers.pooling import group_mean
from .settings import InferenceSettings
from .suppression import suppress

MIN_MERGED = 0.01  # A less confident mask is not worth comparing with the others.


class Candidates(NamedTuple):
    ranking: Tensor  # [Q, classes] class probability, times the predicted IoU if there is one
    logits: Tensor  # [Q, S] of the masks, with 0 outside them


class Instances(NamedTuple):
    classes: Tensor  # [I]
    confidences: Tensor  # [I] falling
    masks: Tensor  # [I, S]


def final_candidates(proposals: Proposals, settings: InferenceSettings) -> Candidates:
    """The last output, for a batch of one scene."""
    ranking = _competing(proposals.class_logits[-1, 0].softmax(-1)[:, :-1], settings)
    if proposals.scores is not None:
        ranking = ranking * proposals.scores[-1, 0, :, None]
    return Candidates(ranking, proposals.mask_logits(proposals.mask_queries[-1:])[0, 0].relu_())


def mean_candidates(turns: list[Proposals], settings: InferenceSettings) -> Candidates:
    """The last outputs for one scene, turned in several ways. Queries from the same token are averaged."""
    last = [own.part(outputs=slice(-1, None)) for own in turns]
    tokens = torch.cat([own.tokens.flatten() for own in last if own.tokens is not None])
    queries, query = tokens.unique(return_inverse=True)
    classes, scores, logits = (
        group_mean(torch.cat(values), query, len(queries))
        for values in (
            [own.class_logits[0, 0].softmax(-1)[:, :-1] for own in last],
            [own.scores[0, 0, :, None] for own in last if own.scores is not None],
            [own.mask_logits(own.mask_queries)[0, 0] for own in last],
        )
    )
    return Candidates(_competing(classes, settings) * scores, logits.relu_())


def _competing(classes: Tensor, settings: InferenceSettings) -> Tensor:
    """[Q, classes] probabilities, with 0 for those that do not compete."""
    return classes * (classes == classes.amax(-1, keepdim=True)) if settings.one_class_per_query else classes


def merge_repeats(candidates: Candidates, token_sizes: Tensor, max_iou: float) -> Candidates:
    """Each group of like masks becomes their mean, weighted by confidence. The tokens hold `token_sizes` [S] points."""
    confidence, order = candidates.ranking.amax(1).sort(descending=True, stable=True)
    order = order[: max(1, int((confidence >= MIN_MERGED).sum()))]
    ranking, logits, confidence = candidates.ranking[order], candidates.logits[order], confidence[: len(order)]
    masks = (logits > 0).float()
    keeper = suppress(((masks * token_sizes) @ masks.T).cpu().numpy(), max_iou, len(order))
    keeper = torch.from_numpy(keeper).to(masks.device)
    weights = (keeper[keeper >= 0].unique()[:, None] == keeper) * confidence.square().clamp(min=1e-12)
    weights = weights / weights.sum(1, keepdim=True)
    return Candidates(weights @ ranking, (weights @ logits) * (weights @ masks > 0.5))


def select_instances(
    candidates: Candidates, token_sizes: Tensor, settings: InferenceSettings, token_voxels: Tensor | None = None
) -> Instances:
    """The best pairs of mask and class, where the tokens hold `token_sizes` [S] points and `token_voxels` [S]."""
    if settings.merge_iou is not None:
        candidates = merge_repeats(candidates, token_sizes, settings.merge_iou)
    ranking = candidates.ranking
    confidences, best = ranking.flatten().topk(min(settings.top_k or len(ranking), ranking.numel()))
    rows, classes = best // ranking.shape[1], best % ranking.shape[1]
    logits = candidates.logits[rows]
    masks = logits > 0
    sizes = {"tokens": None, "points": token_sizes, "voxels": token_voxels}[settings.mask_score_over]
    weights = masks if sizes is None else masks * sizes
    confidences = confidences * (logits.sigmoid() * weights).sum(1) / weights.sum(1).clamp(min=1)
    kept = (confidences > 0) & ((masks * token_sizes).sum(1) >= settings.min_points)
    confidences, order = confidences[kept].sort(descending=True, stable=True)
    confidences = confidences ** (1 / 3) if settings.cube_root else confidences
    return Instances(classes[kept][order], confidences, masks[kept][order])
