"""Mask3D's decoder, which three switches turn into QueryFormer's."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from ..batch import Level, Proposals, Pyramid, Targets, Voxels
from ..linear import Linear
from ..pooling import mapped_mean
from ..precision import autocast_once
from ..settings import QueryFormerSettings
from ..transformer import mlp
from .denoising import denoising_groups, perturbed_centres
from .grouping import regroup
from .heads import Heads
from .layers import AggregationLayer, DecoderLayer, Groups, Keys
from .positions import Fourier, farthest_points


class QueryDecoder(nn.Module):
    def __init__(self, settings: QueryFormerSettings, level_widths: tuple[int, ...], inputs: int, classes: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.fourier = Fourier(width)
        self.mask_features = Linear(inputs, width)
        self.position = mlp(width, width, width).append(nn.ReLU())
        self.content = mlp(width, width, width) if settings.qim or settings.denoising else None
        self.layers = nn.ModuleList(DecoderLayer(settings, level_width) for level_width in level_widths)
        self.heads = Heads(settings, classes)
        self.aggregation = nn.ModuleList(
            nn.ModuleList(AggregationLayer(settings, seeds) for _ in range(settings.aggregation_layers))
            for seeds in (settings.seeds if settings.qim else ())
        )

    def prepare(self, scenes: Voxels | Pyramid) -> Voxels | Pyramid:
        """Adds the first queries' anchors, by farthest-point sampling on the host."""
        if isinstance(scenes, Voxels):
            assert scenes.layout
            xyz, valid = scenes.layout.xyz, scenes.layout.valid
        else:
            xyz, valid = scenes.xyz, scenes.voxel_valid
        count = self.settings.seeds[0] if self.settings.qim else self.settings.queries
        anchors = [farthest_points(points[: real.sum()], count) for points, real in zip(xyz.numpy(), valid.numpy())]
        return replace(scenes, anchors=torch.from_numpy(np.stack(anchors)))

    def forward(self, scene: Pyramid, targets: Targets | None = None) -> Proposals:
        """Proposals from the initial queries and after each layer."""
        settings, scenes, anchors = self.settings, len(scene.valid), scene.anchors
        assert anchors is not None, "the scene needs `prepare`"
        mask_features = self.mask_features(scene.features)
        encode = self.fourier.within(scene.xyz, scene.voxel_valid)
        seeds: list[Proposals] = []
        if settings.qim:
            queries, anchors, seeds = self._initialize(scene, anchors, mask_features, encode)
        else:
            queries = anchors.new_zeros(scenes, settings.queries, settings.width)

        groups = Groups([settings.queries], scene.valid.new_ones(scenes, settings.queries))
        if settings.denoising and self.training and targets and self.content:
            centres = perturbed_centres(targets, settings.denoising_copies, settings.denoising_deviation)
            queries, anchors = torch.cat([queries, self.content(encode(centres))], 1), torch.cat([anchors, centres], 1)
            groups = denoising_groups(targets, settings.queries, settings.denoising_copies)

        proposals = self.heads(*self._refine(scene, queries, anchors, groups, encode), mask_features, scene.valid)
        denoising = proposals.part(queries=slice(settings.queries, None)) if groups.sizes[1:] else None
        return replace(proposals.part(queries=slice(settings.queries)), seeds=tuple(seeds), denoising=denoising)

    def _initialize(
        self, scene: Pyramid, anchors: Tensor, mask_features: Tensor, encode: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor, list[Proposals]]:
        """The query initialization module: queries [B, Q, D], their anchors [B, Q, 3], and each stage's proposals."""
        assert self.content
        settings, (scenes, tokens) = self.settings, scene.valid.shape
        token = scene.voxel_token + tokens * torch.arange(scenes, device=scene.valid.device)[:, None]
        token = token.where(scene.voxel_valid, scenes * tokens)
        with torch.no_grad():
            codes = mapped_mean(encode, scene.xyz, token, scenes * tokens + 1)[:-1]
        keys = autocast_once(mask_features + codes.view_as(mask_features))

        seeds, stages = self.content(encode(anchors)), []
        for layers, count in zip(self.aggregation, (*settings.seeds[1:], settings.queries)):
            outputs = []
            for layer in layers.children():
                seeds = layer(seeds, self.position(encode(anchors)), keys, mask_features, scene.valid)
                outputs.append((seeds, anchors))
                anchors = self.heads.guide(seeds, anchors)[1]
            stages.append(self.heads(*_stacked(outputs), mask_features, scene.valid))
            source, anchors = regroup(stages[-1], scene, count, settings.nms_iou)
            continued = seeds.take_along_dim(source.clamp(min=0)[..., None], 1)
            seeds = continued.where(source[..., None] >= 0, self.content(encode(anchors)))
        return seeds, anchors, stages

    def _refine(
        self, scene: Pyramid, queries: Tensor, anchors: Tensor, groups: Groups, encode: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Reads the levels from coarse to fine, in passes that share weights: [L, B, Q, D] states, and anchors."""
        settings, outputs = self.settings, [(queries, anchors)]
        readers = [self._reader(level, limit) for level, limit in zip(scene.levels, settings.sampled_keys)]
        position = None
        for _ in range(settings.cluster_passes if settings.cluster_layer else settings.passes):
            for layer, read in zip(self.layers, readers):
                mask_queries, anchors = self.heads.guide(queries, anchors)
                if position is None or settings.qim:  # Otherwise the anchors never move.
                    position = self.position(encode(anchors))
                queries = layer(queries, position, mask_queries, read(), groups)
                outputs.append((queries, anchors))
        return _stacked(outputs)

    def _reader(self, level: Level, limit: int) -> Callable[[], Keys]:
        """Gives a level's keys: all of them, or in training a new random sample of at most `limit` each time."""
        encode, (scenes, voxels) = self.fourier.within(level.xyz, level.valid), level.valid.shape
        starts = torch.arange(0, scenes * voxels, voxels, device=level.valid.device)[:, None]

        def keys(level: Level) -> Keys:
            with torch.no_grad():
                mask_features = self.mask_features(level.token_features)
            return Keys(level.features, encode(level.xyz), mask_features, level.valid)

        def sampled() -> Keys:
            index = (torch.rand_like(level.xyz[..., 0]) + level.valid).topk(limit, sorted=False).indices
            rows = (index + starts).flatten()
            parts = (part.flatten(0, 1).index_select(0, rows) for part in vars(level).values())
            return keys(Level(*(part.unflatten(0, index.shape) for part in parts)))

        if self.training and voxels > limit:
            return sampled
        everything = keys(level)
        return lambda: everything


def _stacked(outputs: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    states, anchors = zip(*outputs)
    return torch.stack(states), torch.stack(anchors)
