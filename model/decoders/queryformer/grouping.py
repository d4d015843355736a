"""The set grouping module: drops seeds that repeat each other, and refills from the uncovered scene."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor

from superseg.model.batch import Proposals, Pyramid, upload
from superseg.model.suppression import suppress

from .positions import farthest_points


@torch.no_grad()
def regroup(seeds: Proposals, scene: Pyramid, count: int, max_iou: float) -> tuple[Tensor, Tensor]:
    """Chooses `count` queries from the seeds' last output.

    Returns the seed that each continues [B, count], -1 for a new one, and its position [B, count, 3].
    """
    assert seeds.scores is not None and seeds.centres is not None
    confidence = seeds.class_logits[-1].softmax(-1)[..., :-1].amax(-1) * seeds.scores[-1]
    ranked, device = confidence.argsort(dim=1, descending=True, stable=True), confidence.device
    with torch.autocast(device.type, enabled=False):
        masks = (seeds.mask_logits(seeds.mask_queries[-1:])[0] > 0).float()  # Eq. 7
        masks = masks.take_along_dim(ranked[..., None], 1)
        overlaps = (masks @ masks.mT).cpu().numpy()
    kept = np.stack([suppress(overlap, max_iou, count) for overlap in overlaps]) == np.arange(overlaps.shape[1])

    covered = (masks * upload(torch.from_numpy(kept), device)[..., None]).any(1)
    uncovered = scene.voxel_valid & ~covered.gather(1, scene.voxel_token)
    free = torch.cat([scene.xyz, uncovered[..., None]], 2).cpu().numpy()
    with ThreadPoolExecutor() as pool:  # A GPU is waiting.
        places = np.stack(list(pool.map(partial(_refill, count=count), free, kept.sum(1))))
    # Survivors come first, then the best of the suppressed; new queries take the last places.
    order = np.argsort(~kept, axis=1, kind="stable")[:, :count]
    source, fresh = ranked.gather(1, upload(torch.from_numpy(order), device)), upload(torch.from_numpy(places), device)
    continued = fresh.isnan()
    xyz = seeds.centres[-1].take_along_dim(source[..., None], 1).where(continued, fresh)
    return source.where(continued[..., 0], -1), xyz


def _refill(voxels: np.ndarray, survivors: int, count: int) -> np.ndarray:
    """From [V, 4] positions and whether each is uncovered: [count, 3] places, with NaN before the new queries'."""
    uncovered, places = voxels.compress(voxels[:, 3] > 0, 0)[:, :3], np.full((count, 3), np.nan, np.float32)
    if new := min(count - survivors, len(uncovered)):
        places[-new:] = farthest_points(uncovered, new)
    return places
