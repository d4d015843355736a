"""The set grouping module: drops seeds that repeat each other, and refills from the uncovered scene."""

import numpy as np
import torch
from numba import njit
from torch import Tensor

from ..batch import Proposals, Pyramid
from .positions import farthest_points


@torch.no_grad()
def regroup(seeds: Proposals, scene: Pyramid, count: int, max_iou: float) -> tuple[Tensor, Tensor]:
    """Chooses `count` queries from the seeds' last output.

    Returns the seed that each continues [B, count], -1 for a new one, and its position [B, count, 3].
    """
    assert seeds.scores is not None and seeds.centres is not None
    confidence = seeds.class_logits[-1].softmax(-1)[..., :-1].amax(-1) * seeds.scores[-1]
    ranked = confidence.argsort(dim=1, descending=True, stable=True)
    with torch.autocast(ranked.device.type, enabled=False):
        masks = (seeds.mask_logits(seeds.mask_queries[-1:])[0] > 0).float()  # Eq. 7
        masks = masks.take_along_dim(ranked[..., None], 1)
        overlaps = (masks @ masks.mT).cpu().numpy()
    kept = torch.from_numpy(np.stack([_suppress(overlap, max_iou, count) for overlap in overlaps])).to(ranked.device)

    covered = (masks * kept[..., None]).any(1)
    uncovered = scene.voxel_valid & ~covered.gather(1, scene.voxel_token)
    survivors = kept.sum(1)
    new = torch.minimum(count - survivors, uncovered.sum(1))
    # Survivors come first, then the best of the suppressed; new queries take the last places.
    source = ranked.gather(1, kept.byte().argsort(dim=1, descending=True, stable=True)[:, :count])
    xyz = seeds.centres[-1].take_along_dim(source[..., None], 1)
    fresh = farthest_points(scene.xyz, uncovered, new.tolist())
    replaced = torch.arange(count, device=new.device) >= count - new[:, None]
    xyz[replaced] = fresh[torch.arange(fresh.shape[1], device=new.device) < new[:, None]]
    return source.masked_fill(replaced, -1), xyz


@njit(cache=True, nogil=True)
def _suppress(overlap: np.ndarray, max_iou: float, limit: int) -> np.ndarray:
    """Greedy NMS over the [Q, Q] shared tokens of masks that are ranked best first. Empty masks are dropped."""
    kept, count = np.zeros(len(overlap), np.bool_), 0
    for seed in range(len(overlap)):
        kept[seed] = count < limit and overlap[seed, seed] > 0
        for better in range(seed):
            union = overlap[seed, seed] + overlap[better, better] - overlap[seed, better]
            if kept[better] and overlap[seed, better] > max_iou * union:
                kept[seed] = False
        count += kept[seed]
    return kept
