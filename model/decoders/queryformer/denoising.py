"""The denoising module: extra queries near the true centres, for training only."""

import torch
from torch import Tensor

from superseg.model.batch import Targets, upload

from .layers import Groups


def perturbed_centres(targets: Targets, copies: int, deviation: float) -> Tensor:
    """Eq. 9: [B, copies * I, 3], one group of I after another."""
    centres = targets.centres.repeat(1, copies, 1)
    return centres + deviation * torch.randn_like(centres)


def denoising_groups(targets: Targets, queries: int, copies: int) -> Groups:
    """Every query reads the real ones and its own group, so the truth reaches no real query."""
    valid, sizes = targets.valid, [queries, *[targets.classes.shape[1]] * copies]
    present = torch.cat([valid.new_ones(len(valid), queries), valid.repeat(1, copies)], 1)
    group = upload(torch.repeat_interleave(torch.tensor(sizes)), valid.device)
    return Groups(sizes, present, ((group == 0) | (group[:, None] == group)) & present[:, None])
