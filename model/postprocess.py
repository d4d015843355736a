"""From a decoder's proposals to a scene's final instances."""

from typing import NamedTuple

from torch import Tensor

from .batch import Proposals
from .settings import InferenceSettings


class Candidates(NamedTuple):
    ranking: Tensor  # [Q, classes] class probability, times the predicted IoU if there is one
    logits: Tensor  # [Q, S] of the masks, with 0 outside them


class Instances(NamedTuple):
    classes: Tensor  # [I]
    confidences: Tensor  # [I] falling
    masks: Tensor  # [I, S]


def final_candidates(proposals: Proposals, settings: InferenceSettings) -> Candidates:
    """The last output, for a batch of one scene."""
    ranking = proposals.class_logits[-1, 0].softmax(-1)[:, :-1]
    if settings.one_class_per_query:
        ranking = ranking * (ranking == ranking.amax(-1, keepdim=True))
    if proposals.scores is not None:
        ranking = ranking * proposals.scores[-1, 0, :, None]
    return Candidates(ranking, proposals.mask_logits(proposals.mask_queries[-1:])[0, 0].relu_())


def select_instances(
    candidates: Candidates, token_sizes: Tensor, settings: InferenceSettings, token_voxels: Tensor | None = None
) -> Instances:
    """The best pairs of mask and class, where the tokens hold `token_sizes` [S] points and `token_voxels` [S]."""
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
