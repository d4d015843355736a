"""SPFormer's query decoder (Sun et al., 2023, section 3.2)."""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from ..backbones import Backbone
from ..batch import Proposals, Targets, Tokens
from ..layers.linear import Linear
from ..layers.memory import recompute_if_large
from ..layers.transformer import Attention, foreground, mlp
from ..precision import autocast_once
from . import Decoder, DecoderSettings


class SPFormerSettings(DecoderSettings):
    kind: str = "spformer"
    queries: PositiveInt = 400
    width: PositiveInt = 256
    layers: PositiveInt = 6  # Each has cross-attention, self-attention and a feed-forward part.
    matching: Literal["mask", "box"] = "mask"  # what queries are matched to objects by
    score_branch: bool = True  # Each query predicts its mask's IoU.
    attention_mask: bool = True  # A query reads only the tokens of its mask so far.
    position_encoding: bool = False  # Each query has a learned position code.
    cross_attention_first: bool = True  # Cross-attention comes before self-attention.
    # Below, the default follows the released code and the other value follows the paper.
    cross_attention_norm: bool = False  # LayerNorm after cross-attention
    projection_norm: bool = True  # LayerNorm and ReLU after the tokens' projection
    mask_query_norm: bool = True  # LayerNorm on the queries that make masks
    score_sigmoid: bool = False  # The predicted IoU passes through a sigmoid.

    def build(self, backbone: Backbone, classes: int) -> "SPFormerDecoder":
        return SPFormerDecoder(self, backbone.width, classes)


class Layer(nn.Module):
    def __init__(self, settings: SPFormerSettings) -> None:
        super().__init__()
        width = settings.width
        self.cross_first = settings.cross_attention_first
        self.cross_attention = Attention(width, settings.heads)
        self.cross_norm = nn.LayerNorm(width) if settings.cross_attention_norm else nn.Identity()
        self.self_attention = Attention(width, settings.heads)
        self.self_norm = nn.LayerNorm(width)
        self.feed_forward = mlp(width, settings.hidden, width, nn.GELU)
        self.feed_forward_norm = nn.LayerNorm(width)

    def forward(self, queries: Tensor, position: Tensor | None, memory: Tensor, allowed: Tensor) -> Tensor:
        """Refines queries [B, Q, D] from memory [B, S, D]; `position` is [Q, D]."""

        def placed(queries: Tensor) -> Tensor:
            return queries if position is None else queries + position

        def read_scene(queries: Tensor) -> Tensor:
            return self.cross_norm(queries + self.cross_attention(placed(queries), memory, memory, allowed))

        def read_others(queries: Tensor) -> Tensor:
            keys = placed(queries)
            return self.self_norm(queries + self.self_attention(keys, keys, queries))

        queries = read_others(read_scene(queries)) if self.cross_first else read_scene(read_others(queries))
        return self.feed_forward_norm(queries + self.feed_forward(queries))


class SPFormerDecoder(Decoder):
    def __init__(self, settings: SPFormerSettings, inputs: int, classes: int) -> None:
        super().__init__()
        self.settings = settings
        width = settings.width
        self.memory = nn.Sequential(Linear(inputs, width))
        if settings.projection_norm:
            self.memory.extend([nn.LayerNorm(width), nn.ReLU()])
        self.mask_features = mlp(inputs, width, width)
        self.queries = nn.Parameter(torch.randn(settings.queries, width))
        self.position = nn.Parameter(torch.randn_like(self.queries)) if settings.position_encoding else None
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        self.class_head = mlp(width, width, classes + 1)
        self.score_head = mlp(width, width, 1) if settings.score_branch else None
        self.box_head = mlp(width, width, 6) if settings.matching == "box" else None

    def forward(self, tokens: Tokens, targets: Targets | None = None) -> Proposals:
        """Proposals from the initial queries and after each layer, so L = layers + 1."""
        features = autocast_once(tokens.features)
        memory, mask_features = autocast_once(self.memory(features)), self.mask_features(features)
        states = [self.queries.expand(len(memory), -1, -1)]
        pairs = tokens.valid.numel() * self.settings.queries
        for layer in self.layers:
            allowed = self._attention_mask(states[-1], mask_features, tokens.valid)
            states.append(recompute_if_large(pairs, layer, states[-1], self.position, memory, allowed))
        return self._propose(torch.stack(states), mask_features, tokens.valid)

    @torch.no_grad()
    def _attention_mask(self, queries: Tensor, mask_features: Tensor, valid: Tensor) -> Tensor:
        """Eq. 2, as [B, Q or 1, S]."""
        if not self.settings.attention_mask:
            return valid[:, None]
        queries = self.norm(queries) if self.settings.mask_query_norm else queries
        return foreground(queries @ mask_features.mT, valid)

    def _propose(self, states: Tensor, mask_features: Tensor, valid: Tensor) -> Proposals:
        """The shared head, on [L, B, Q, D] states. Its outputs are float32 under autocast too."""
        normed = self.norm(states)
        scores = boxes = None
        if self.score_head:
            scores = self.score_head(normed).squeeze(-1).float()
            scores = scores.sigmoid() if self.settings.score_sigmoid else scores
        if self.box_head:
            centre, size = self.box_head(normed).float().chunk(2, -1)
            boxes = torch.cat([centre - F.softplus(size) / 2, centre + F.softplus(size) / 2], -1)
        mask_queries = normed if self.settings.mask_query_norm else states
        class_logits = self.class_head(normed).float()
        return Proposals(class_logits, mask_queries.float(), mask_features.float(), valid, scores, boxes)
