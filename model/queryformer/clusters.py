"""The cluster-based layer's attention: each voxel is read by one query."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..transformer import Attention


def assign_clusters(logits: Tensor, present: Tensor, groups: list[int]) -> Tensor:
    """Eq. 8: from [B, K, Q] similarities to each voxel's best `present` [B, Q] query, as [B, G, K].

    The queries come in G groups of the given sizes. Each group divides the scene among itself.
    """
    if len(groups) > 1:
        logits = logits.masked_fill(~present[:, None], -torch.inf)
    starts = [sum(groups[:index]) for index in range(len(groups))]
    return torch.stack([start + part.max(2).indices for start, part in zip(starts, logits.split(groups, 2))], 1)


class ClusterAttention(Attention):
    def over_clusters(
        self, queries: Tensor, keys: Tensor, values: Tensor, owner: Tensor, valid: Tensor, present: Tensor
    ) -> Tensor:
        """Queries [B, Q, D] read the `valid` [B, K] keys and values [B, K, D] that they own [B, G, K].

        This takes one score for each key and head, where masked attention takes Q. A `present`
        [B, Q] query that owns nothing reads everything.
        """
        scenes, count, width = queries.shape
        q, k, v = (x.unflatten(-1, (self.heads, -1)) for x in (self.query(queries), self.key(keys), self.value(values)))
        # Padding belongs to one spare slot after all the queries.
        slots = scenes * count + 1
        slot = owner + count * torch.arange(scenes, device=owner.device)[:, None, None]
        slot = slot.where(valid[:, None], slots - 1).flatten()

        owners = F.pad(q.flatten(0, 1) * q.shape[-1] ** -0.5, (0, 0, 0, 0, 0, 1)).index_select(0, slot)
        scores = (owners.unflatten(0, owner.shape) * k[:, None]).sum(-1).flatten(0, 2).float()
        per_head = slot[:, None].expand_as(scores)
        peak = scores.new_full((slots, self.heads), -torch.inf).scatter_reduce_(0, per_head, scores.detach(), "amax")
        weights = (scores - peak.index_select(0, slot)).exp()
        totals = weights.new_zeros(slots, self.heads).scatter_add(0, per_head, weights)[:-1]
        weighted = (weights.view(*owner.shape, self.heads, 1) * v[:, None]).reshape(-1, width)
        sums = weighted.new_zeros(slots, width).scatter_add(0, slot[:, None].expand_as(weighted), weighted)[:-1]
        mixed = (sums.view(-1, *q.shape[2:]) / totals.clamp(min=1)[..., None]).view(q.shape).to(q.dtype)

        empty = (totals[:, 0] == 0).view(scenes, count) & present
        if most := int(empty.sum(1).max()):
            index = empty.byte().argsort(dim=1, descending=True, stable=True)[:, :most, None, None]
            index = index.expand(-1, -1, *q.shape[2:])
            some, k, v = (x.transpose(1, 2) for x in (q.gather(1, index), k, v))
            everything = F.scaled_dot_product_attention(some, k, v, valid[:, None, None]).transpose(1, 2)
            mixed = torch.where(empty[..., None, None], mixed.scatter(1, index, everything), mixed)
        return self.out(mixed.flatten(2))
