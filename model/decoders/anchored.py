"""Our own decoder: each superpoint proposes the object that it is part of.

Queries are drawn from the superpoints, as in OneFormer3D (Kolodiazhnyi et al., 2024). They do not compete, so a
scene may have any number of objects. Positions count only relative to each other, as in MAFT (Lai et al., 2023).
"""

from dataclasses import replace
from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from ..backbones import Backbone
from ..batch import ABSENT, Proposals, Targets, Tokens, Voxels
from ..layers.linear import Linear
from ..layers.pooling import group_mean
from ..layers.transformer import Attention, mlp
from . import Decoder, DecoderSettings

BACKGROUND_SHARE = 0.4  # of the queries that training draws
SHAPE_FEATURES = 6


class AnchoredSettings(DecoderSettings):
    cacheable: ClassVar[bool] = False
    from_tokens: ClassVar[bool] = True

    kind: str = "anchored"
    queries: PositiveInt = 128  # the superpoints that are drawn from a scene in training
    tested_queries: PositiveInt = 2048  # In a scene with more superpoints, only the largest propose.
    width: PositiveInt = 96
    heads: PositiveInt = 2
    hidden: PositiveInt = 256
    layers: PositiveInt = 2  # Each reads a query's mask so far, and what lies around it.
    superpoint_pooling: Literal[True] = True

    def build(self, backbone: Backbone, classes: int) -> "AnchoredDecoder":
        return AnchoredDecoder(self, backbone.width, classes)

    def tested_with(self, queries: int) -> "AnchoredSettings":
        return self.model_copy(update={"tested_queries": queries})


class Layer(nn.Module):
    def __init__(self, settings: AnchoredSettings) -> None:
        super().__init__()
        width = settings.width
        self.own, self.around = Attention(width, settings.heads), Attention(width, settings.heads)
        self.shape = mlp(SHAPE_FEATURES, width, width, nn.GELU)
        self.feed_forward = mlp(width, settings.hidden, width, nn.GELU)
        self.read_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, queries: Tensor, memory: Tensor, inside: Tensor, near: Tensor, shape: Tensor) -> Tensor:
        """Queries [B, Q, D] read memory [B, S, D] twice, with the [B, Q, S] biases `inside` and `near`."""
        read = self.own(queries, memory, memory, inside) + self.around(queries, memory, memory, near)
        queries = self.read_norm(queries + read + self.shape(shape))
        return self.feed_forward_norm(queries + self.feed_forward(queries))


class AnchoredDecoder(Decoder):
    def __init__(self, settings: AnchoredSettings, inputs: int, classes: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.memory = mlp(inputs, width, width, nn.GELU).append(nn.LayerNorm(width))
        self.vote = mlp(width, width, 3, nn.GELU)
        self.mask_features, self.mask_head = Linear(width, width), Linear(width, width)
        self.reach_head = Linear(width, 4)
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.layers))
        self.class_head, self.score_head = mlp(width, width, classes + 1, nn.GELU), mlp(width, width, 1, nn.GELU)

    def prepare(self, scenes: Voxels) -> Voxels:
        """Adds each superpoint's position, and its area in voxels: [B, S, 4]."""
        tokens = scenes.valid.numel()
        xyz = group_mean(scenes.xyz.index_select(0, scenes.point_voxel), scenes.point_token, tokens)
        area = scenes.voxel_token.bincount(minlength=tokens).clamp(min=1)
        return replace(scenes, anchors=torch.cat([xyz, area[:, None]], 1).unflatten(0, scenes.valid.shape))

    def forward(self, tokens: Tokens, targets: Targets | None = None) -> Proposals:
        """Proposals from the drawn superpoints themselves, and after each layer."""
        assert tokens.anchors is not None, "the scene needs `prepare`"
        xyz, area = tokens.anchors[..., :3], tokens.anchors[..., 3] * tokens.valid
        memory = self.memory(tokens.features)
        centres = xyz + self.vote(memory)  # Each superpoint's guess at the centre of its object.
        mask_features = torch.cat([self.mask_features(memory).float(), _powers(xyz), _powers(centres)], -1)
        drawn = self._draw(area, targets if self.training else None)
        queries, anchors, own_centres = (part.take_along_dim(drawn[..., None], 1) for part in (memory, xyz, centres))

        padding = ABSENT * ~tokens.valid[:, None]
        near = padding - 2 * torch.cdist(anchors, xyz)
        states, mask_queries = [queries], [self._mask_queries(queries, anchors, own_centres)]
        for layer in self.layers:
            with torch.no_grad(), torch.autocast(xyz.device.type, enabled=False):
                logits = (mask_queries[-1] @ mask_features.mT).clamp_(min=-30)
                inside, shape = F.logsigmoid(logits) + padding, _shape(logits.sigmoid_() * area[:, None], xyz, anchors)
            states.append(layer(states[-1], memory, inside, near, shape))
            mask_queries.append(self._mask_queries(states[-1], anchors, own_centres))

        stacked = torch.stack(states)
        return Proposals(
            class_logits=self.class_head(stacked).float(),
            mask_queries=torch.stack(mask_queries),
            mask_features=mask_features,
            valid=tokens.valid,
            scores=self.score_head(stacked)[..., 0].float().sigmoid(),
            centres=own_centres.expand(len(states), -1, -1, -1),
            tokens=drawn.expand(len(states), -1, -1),
        )

    def _mask_queries(self, queries: Tensor, anchors: Tensor, centres: Tensor) -> Tensor:
        """A mask's logit is a likeness of features, less two squared distances: of the places, and of the centres."""
        likeness = self.mask_head(queries).float() * self.settings.width**-0.5
        by_place, by_centre = F.softplus(self.reach_head(queries).float()).chunk(2, -1)
        return torch.cat([likeness * 4, _closeness(anchors, by_place), _closeness(centres, 4 * by_centre)], -1)

    @torch.no_grad()
    def _draw(self, area: Tensor, targets: Targets | None) -> Tensor:
        """[B, Q] of the superpoints with these [B, S] areas. Training draws as many from a small object as a large."""
        if targets is None:
            return area.topk(min(self.settings.tested_queries, area.shape[1])).indices
        weight = area.sqrt()
        in_objects = targets.token_masks * weight[:, None]
        objects = (in_objects / in_objects.sum(2, keepdim=True).clamp(min=1)).sum(1)
        background = weight * (objects == 0)
        objects, background = (part / part.sum(1, keepdim=True).clamp(min=1) for part in (objects, background))
        chance = torch.lerp(objects, background, BACKGROUND_SHARE)
        # The largest of these ratios are a draw without replacement.
        ratios = chance / torch.empty_like(chance).exponential_()
        return ratios.topk(min(self.settings.queries, area.shape[1])).indices


def _powers(xyz: Tensor) -> Tensor:
    """[..., 3] to [..., 7], for `_closeness`."""
    return torch.cat([xyz, xyz.square(), torch.ones_like(xyz[..., :1])], -1)


def _closeness(xyz: Tensor, weights: Tensor) -> Tensor:
    """[..., 7], whose product with a position's `_powers` is minus its squared distance from `xyz` [..., 3].

    The [..., 2] weights are for the level and the upright distance.
    """
    weights = torch.cat([weights[..., :1], weights], -1)
    return torch.cat([2 * weights * xyz, -weights, -(weights * xyz.square()).sum(-1, keepdim=True)], -1)


def _shape(weights: Tensor, xyz: Tensor, anchors: Tensor) -> Tensor:
    """[B, Q, SHAPE_FEATURES] of masks with [B, Q, S] weights: their size, spread, and place beside their anchor."""
    total = weights.sum(-1, keepdim=True) + 1e-3
    moments = weights @ torch.cat([xyz, xyz.square(), xyz[..., :1] * xyz[..., 1:2]], -1) / total
    mean = torch.where(total > 0.5, moments[..., :3], anchors)
    xx, yy, zz = (moments[..., 3:6] - mean.square()).unbind(-1)
    half_gap = torch.hypot((xx - yy) / 2, moments[..., 6] - mean[..., 0] * mean[..., 1])
    spreads = torch.stack([(xx + yy) / 2 + half_gap, (xx + yy) / 2 - half_gap, zz], -1).clamp(1e-4, 9).sqrt()
    offset = mean - anchors
    place = [offset[..., :2].norm(dim=-1, keepdim=True), offset[..., 2:]]
    return torch.cat([total.log1p() / 2 - 2, 4 * spreads * (total > 0.5), *place], -1)
