"""The denoising module: extra queries near the true centres, for training only."""

import torch
import torch.nn.functional as F
from torch import Tensor

from superseg.model.batch import Proposals, Targets, upload
from superseg.model.losses.matching import Pairs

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


def denoising_pairs(denoising: Proposals, targets: Targets) -> Pairs:
    """Each denoising query is assigned to the instance that it was drawn from."""
    outputs, scenes, queries, _ = denoising.class_logits.shape
    query = torch.arange(queries, device=targets.classes.device).expand(outputs, scenes, -1)
    instance = query % targets.classes.shape[1]
    return Pairs(query, instance, targets.valid.expand(outputs, -1, -1).gather(2, instance))


def contrastive_losses(real: Tensor, perturbed: Tensor, pairs: Pairs, instances: int, temperature: float) -> Tensor:
    """Eq. 10 for each matched pair [L, B, P], from embeddings [L, B, Q, D] and [L, B, copies * I, D]."""
    similarity = F.normalize(perturbed, dim=-1) @ F.normalize(real, dim=-1).mT
    surprise = -(similarity / temperature).log_softmax(-1).unflatten(2, (-1, instances)).mean(2)  # [L, B, I, Q]
    return surprise.flatten(2).gather(2, pairs.instance * real.shape[2] + pairs.query)
