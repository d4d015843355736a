"""From a decoder's proposals to a scene's final instances."""

from typing import NamedTuple

import torch
from torch import Tensor

from .batch import Proposals
from .settings import InferenceSettings


class Instances(NamedTuple):
    classes: Tensor  # [I]
    confidences: Tensor  # [I] falling
    masks: Tensor  # [I, S]


@torch.no_grad()
def select_instances(proposals: Proposals, token_sizes: Tensor, settings: InferenceSettings) -> Instances:
    """The instances of a batch of one scene, whose tokens hold `token_sizes` [S] points."""
    ranking = proposals.class_logits[-1, 0].softmax(-1)[:, :-1]
    if settings.one_class_per_query:
        ranking = ranking * (ranking == ranking.amax(-1, keepdim=True))
    if proposals.scores is not None:
        ranking = ranking * proposals.scores[-1, 0, :, None]
    confidences, best = ranking.flatten().topk(min(settings.top_k, ranking.numel()))
    queries, classes = best // ranking.shape[1], best % ranking.shape[1]
    logits = proposals.mask_logits(proposals.mask_queries[-1:, :, queries])[0, 0]
    masks = logits > 0
    confidences = confidences * (logits.sigmoid() * masks).sum(1) / masks.sum(1).clamp(min=1)
    kept = (confidences > 0) & ((masks * token_sizes).sum(1) >= settings.min_points)
    confidences, order = confidences[kept].sort(descending=True, stable=True)
    confidences = confidences ** (1 / 3) if settings.cube_root else confidences
    return Instances(classes[kept][order], confidences, masks[kept][order])
