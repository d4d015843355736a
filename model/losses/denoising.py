"""The loss terms of QueryFormer's denoising queries."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..batch import Proposals, Targets
from .matching import Pairs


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
