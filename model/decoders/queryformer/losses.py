"""The loss terms of QueryFormer's query initialization and denoising."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from superseg.model.batch import Pairs, Proposals, Targets
from superseg.model.losses.criterion import LossSettings, loss_terms, over_scenes
from superseg.model.losses.distances import weighted_sum
from superseg.model.losses.matching import matching_costs, one_to_one


def extra_losses(
    proposals: Proposals, targets: Targets, pairs: Pairs, settings: LossSettings, whole: Sequence[Targets] = ()
) -> dict[str, Tensor]:
    """Eq. 13 and 14, beyond the main loss: a sum for each stage of seeds and for denoising, and the [L] contrast."""
    terms = {}
    for stage, seeds in enumerate(proposals.seed_stages, 1):
        assigned = many_to_one(matching_costs(seeds, targets, settings), seeds, targets, settings.match_radius)
        seed_terms = loss_terms(seeds, targets, assigned, settings, settings.no_object, whole)
        terms[f"seeds_{stage}"] = weighted_sum(seed_terms, settings).sum()
    if noisy := proposals.denoising:
        assert proposals.embeddings is not None and noisy.embeddings is not None
        instances = targets.classes.shape[1]
        contrast = contrastive_losses(proposals.embeddings, noisy.embeddings, pairs, instances, settings.temperature)
        terms["contrastive"] = over_scenes(contrast, pairs.valid, settings, whole)
        # Its only unassigned queries are padding, so "no object" has no weight.
        noisy_terms = loss_terms(noisy, targets, denoising_pairs(noisy, targets), settings, 0, whole)
        terms["denoising"] = weighted_sum(noisy_terms, settings).sum()
    return terms


def many_to_one(costs: Tensor, seeds: Proposals, targets: Targets, radius: float) -> Pairs:
    """QueryFormer's Eq. 5: a seed within `radius` of any centre takes its cheapest instance. P = Q.

    A large object's centre may be far from all its points, so each instance also gets its best seed.
    """
    assert seeds.anchors is not None
    real, count = targets.valid[:, None], costs.shape[2]
    distance = (seeds.anchors[..., None, :] - targets.centres[:, None]).norm(dim=-1)
    instance = costs.masked_fill(~real, torch.inf).argmin(-1).where(((distance < radius) & real).any(-1), -1)
    best = one_to_one(costs, targets.counts)
    instance = F.pad(instance, (0, 1)).scatter(2, best.query.where(best.valid, count), best.instance)[..., :count]
    return Pairs(torch.arange(count, device=costs.device).expand_as(instance), instance.clamp(min=0), instance >= 0)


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
