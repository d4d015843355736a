"""The decoder's layer, and the aggregation module's. Both normalise after each residual."""

from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from superseg.model.layers.linear import Linear, project
from superseg.model.layers.transformer import Attention, foreground, mlp

from .clusters import ClusterAttention, assign_clusters

if TYPE_CHECKING:
    from .decoder import QueryFormerSettings


class Keys(NamedTuple):
    """The voxels that one layer reads, projected for its attention."""

    keys: Tensor  # [B, K, D]
    values: Tensor  # [B, K, D]
    mask_features: Tensor  # [B, K, D]
    valid: Tensor  # [B, K]


class Groups(NamedTuple):
    """The real queries, then any groups of denoising queries."""

    sizes: list[int]
    present: Tensor  # [B, Q] false on a denoising group's padding
    visible: Tensor | None = None  # [B, Q, Q] which queries each one may read; all by default


class _Layer(nn.Module):
    def __init__(self, settings: "QueryFormerSettings") -> None:
        super().__init__()
        self.cross_norm, self.self_norm, self.feed_forward_norm = (nn.LayerNorm(settings.width) for _ in range(3))
        self.feed_forward = mlp(settings.width, settings.hidden, settings.width)
        self.cross_attention = ClusterAttention(settings.width, settings.heads)
        _xavier(self.feed_forward[0], self.feed_forward[2], self.cross_attention.out)

    def finish(self, queries: Tensor, from_others: Tensor) -> Tensor:
        queries = self.self_norm(queries + from_others)
        return self.feed_forward_norm(queries + self.feed_forward(queries))


class DecoderLayer(_Layer):
    def __init__(self, settings: "QueryFormerSettings", inputs: int) -> None:
        super().__init__(settings)
        self.clustered = settings.cluster_layer
        self.project = Linear(inputs, settings.width)
        self.self_attention = Attention(settings.width, settings.heads)
        _xavier(self.self_attention.out)

    def embed(self, features: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values [..., D], from voxels' features [..., C] and positions [..., D]. No query is needed yet."""
        values = self.project(features)
        return self.cross_attention.key(values + position), self.cross_attention.value(values)

    def forward(self, queries: Tensor, position: Tensor, mask_queries: Tensor, keys: Keys, groups: Groups) -> Tensor:
        """Refines queries [B, Q, D]; `mask_queries` [B, Q, D] decide which keys each one reads."""
        projected = self.cross_attention.query(queries + position), keys.keys, keys.values
        if self.clustered:
            owner = assign_clusters(keys.mask_features @ mask_queries.mT, groups.present, groups.sizes)
            read = self.cross_attention.over_clusters(*projected, owner, keys.valid, groups.present)
        else:
            allowed = foreground(mask_queries @ keys.mask_features.mT, keys.valid)
            read = self.cross_attention.mix(*projected, allowed=allowed)
        queries = self.cross_norm(queries + read)
        placed = queries + position
        return self.finish(queries, self.self_attention(placed, placed, queries, groups.visible))


class CorrelationAttention(nn.Module):
    """Seeds are alike if they are alike to the same seeds. `seeds` is fixed, since w_M reads a whole row."""

    def __init__(self, width: int, seeds: int) -> None:
        super().__init__()
        self.query, self.key, self.row_query, self.row_key, self.out = (Linear(width, width) for _ in range(5))
        self.project_row = Linear(seeds, width)

    def forward(self, seeds: Tensor, position: Tensor) -> Tensor:
        """[B, Q, D] twice to [B, Q, D]."""
        query, key = project(seeds, self.query, self.key)
        rows = (self.project_row(query @ key.mT / seeds.shape[-1] ** 0.5) + position)[:, None]  # Eq. 3
        query, key = project(rows, self.row_query, self.row_key)
        return self.out(F.scaled_dot_product_attention(query, key, rows).squeeze(1))  # Eq. 4


class AggregationLayer(_Layer):
    def __init__(self, settings: "QueryFormerSettings", seeds: int) -> None:
        super().__init__(settings)
        self.correlation = CorrelationAttention(settings.width, seeds)

    def forward(self, seeds: Tensor, position: Tensor, keys: Tensor, values: Tensor, valid: Tensor) -> Tensor:
        """Seeds [B, Q, D] read all `valid` [B, S] superpoints, then each other."""
        seeds = self.cross_norm(seeds + self.cross_attention(seeds + position, keys, values, valid[:, None]))
        return self.finish(seeds, self.correlation(seeds, position))


def _xavier(*layers: nn.Module) -> None:
    for layer in layers:
        assert isinstance(layer.weight, torch.Tensor)
        nn.init.xavier_uniform_(layer.weight)
