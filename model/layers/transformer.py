"""Attention and feed-forward layers for padded batches."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .linear import Linear, project


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (Linear(width, width) for _ in range(4))
        for layer in (self.query, self.key, self.value):
            nn.init.xavier_uniform_(layer.weight, gain=0.5**0.5)  # as one packed [3D, D] matrix would get
        for layer in (self.query, self.key, self.value, self.out):
            nn.init.zeros_(layer.bias)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor | None = None) -> Tensor:
        """Queries [B, Q, D] read keys and values [B, S, D] where `allowed` [B, Q or 1, S] is true.

        If `allowed` holds numbers, they are added to the logits.
        """
        if queries is keys is values:
            projected = project(queries, self.query, self.key, self.value)
        elif queries is keys:
            projected = *project(queries, self.query, self.key), self.value(values)
        elif keys is values:
            projected = self.query(queries), *project(keys, self.key, self.value)
        else:
            projected = self.query(queries), self.key(keys), self.value(values)
        return self.mix(*projected, allowed=allowed)

    def mix(self, *projected: Tensor, allowed: Tensor | None) -> Tensor:
        """The same, from queries, keys and values that are already projected."""
        q, k, v = map(self._by_head, projected)
        mixed = F.scaled_dot_product_attention(q, k, v, None if allowed is None else allowed[:, None])
        return self.out(mixed.transpose(1, 2).flatten(2))

    def weights(self, queries: Tensor, keys: Tensor, allowed: Tensor) -> Tensor:
        """[B, Q, S] attention, averaged over the heads. Only pictures need it."""
        q, k = self._by_head(self.query(queries)), self._by_head(self.key(keys))
        return (q @ k.mT / q.shape[-1] ** 0.5).masked_fill(~allowed[:, None], -torch.inf).softmax(-1).mean(1)

    def _by_head(self, projected: Tensor) -> Tensor:
        return projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)


def mlp(inputs: int, hidden: int, outputs: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(Linear(inputs, hidden), activation(), Linear(hidden, outputs))


def foreground(mask_logits: Tensor, valid: Tensor) -> Tensor:
    """Where each query may attend, from [B, Q, S] logits: its own mask, or everywhere if that is empty."""
    return or_everywhere((mask_logits >= 0) & valid[:, None], valid)


def or_everywhere(allowed: Tensor, valid: Tensor) -> Tensor:
    """Opens all `valid` [B, S] tokens to the queries that are `allowed` [B, Q, S] none."""
    return torch.where(allowed.any(-1, keepdim=True), allowed, valid[:, None])
