"""The cluster-based layer's attention: each voxel is read by one query."""

import torch
import torch.nn.functional as F
from torch import Tensor

from superseg.model.layers.transformer import Attention, or_everywhere


def assign_clusters(logits: Tensor, present: Tensor, groups: list[int]) -> Tensor:
    """Eq. 8: from [B, K, Q] similarities to each voxel's best `present` [B, Q] query, as [B, G, K].

    The real queries come first, then any denoising groups, all of one size. Each of these G groups
    divides the scene among itself.
    """
    real, *noisy = groups
    owner = logits[..., :real].max(2).indices[:, None]
    if not noisy:
        return owner
    others = logits[..., real:].where(present[:, None, real:], -torch.inf).unflatten(2, (len(noisy), -1))
    starts = torch.arange(real, sum(groups), noisy[0], device=logits.device)
    return torch.cat([owner, (others.max(3).indices + starts).mT], 1)


class ClusterAttention(Attention):
    def over_clusters(
        self, queries: Tensor, keys: Tensor, values: Tensor, owner: Tensor, valid: Tensor, present: Tensor
    ) -> Tensor:
        """Projected queries [B, Q, D] read the `valid` [B, K] keys and values [B, K, D] that they own [B, G, K].

        A `present` [B, Q] query that owns nothing reads everything. Inference takes one score for
        each key and head, where masked attention takes Q. Training reads only a sample of the keys,
        and then one masked attention is quicker.
        """
        scenes, count, _ = queries.shape
        if torch.is_grad_enabled():
            owned = valid.new_zeros(scenes, count, keys.shape[1]).scatter_(1, owner, valid[:, None].expand_as(owner))
            return self.mix(queries, keys, values, allowed=or_everywhere(owned, valid))
        q, k, v = (x.unflatten(-1, (self.heads, -1)) for x in (queries, keys, values))
        # Padding belongs to one spare slot after all the queries.
        slots = scenes * count + 1
        slot = owner + count * torch.arange(scenes, device=owner.device)[:, None, None]
        slot = slot.where(valid[:, None], slots - 1)
        weights = _softmax_by_slot(_own_scores(q, k, slot), slot.flatten(), slots).view(*slot.shape, self.heads, 1)

        empty = (slot.flatten().bincount(minlength=slots)[:-1] == 0).view(scenes, count) & present
        mixed = _sum_by_slot((weights * v[:, None]).flatten(0, 2).flatten(1), slot.flatten(), slots)
        mixed = mixed[:-1].view(q.shape).to(q.dtype)
        if most := int(empty.sum(1).max()):
            index = empty.byte().argsort(dim=1, descending=True, stable=True)[:, :most, None, None]
            index = index.expand(-1, -1, *q.shape[2:])
            some, k, v = (x.transpose(1, 2) for x in (q.gather(1, index), k, v))
            everything = F.scaled_dot_product_attention(some, k, v, valid[:, None, None]).transpose(1, 2)
            mixed = torch.where(empty[..., None, None], mixed.scatter(1, index, everything), mixed)
        return self.out(mixed.flatten(2))


def _own_scores(q: Tensor, k: Tensor, slot: Tensor) -> Tensor:
    """Each key [B, K, H, d] against the query [B, Q, H, d] in its slot [B, G, K], as [B * G * K, H]."""
    padded = F.pad(q.flatten(0, 1).float() * q.shape[-1] ** -0.5, (0, 0, 0, 0, 0, 1))
    owners = padded.index_select(0, slot.flatten()).unflatten(0, slot.shape)
    return owners.mul_(k[:, None]).sum(-1).flatten(0, 2)


def _softmax_by_slot(scores: Tensor, slot: Tensor, slots: int) -> Tensor:
    peak = scores.new_full((slots, scores.shape[1]), -torch.inf)
    peak.scatter_reduce_(0, slot[:, None].expand_as(scores), scores, "amax")
    weights = (scores - peak.index_select(0, slot)).exp()
    return weights / _sum_by_slot(weights, slot, slots).index_select(0, slot)


def _sum_by_slot(rows: Tensor, slot: Tensor, slots: int) -> Tensor:
    return rows.new_zeros(slots, rows.shape[1]).scatter_add_(0, slot[:, None].expand_as(rows), rows)
