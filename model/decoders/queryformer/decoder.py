"""Mask3D's decoder, which three switches turn into QueryFormer's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, ClassVar, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator
from torch import Tensor, nn

from superseg.model.backbones import Backbone
from superseg.model.batch import Level, Pairs, Proposals, Pyramid, Targets, Voxels
from superseg.model.layers.linear import Linear
from superseg.model.layers.pooling import mapped_mean
from superseg.model.layers.transformer import mlp
from superseg.model.losses.criterion import LossSettings
from superseg.model.precision import autocast_once
from superseg.model.settings import PerLevel

from .. import Decoder, DecoderSettings
from .denoising import denoising_groups, perturbed_centres
from .grouping import regroup
from .heads import Heads
from .layers import AggregationLayer, DecoderLayer, Groups, Keys
from .losses import extra_losses
from .positions import Fourier, farthest_cells, farthest_points


class QueryFormerSettings(DecoderSettings):
    """With `qim`, `cluster_layer` and `denoising` off, this is Mask3D."""

    levels: ClassVar[int] = 4

    kind: str = "queryformer"
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 128
    passes: PositiveInt = 3  # passes over the four levels
    sampled_keys: PerLevel = (200, 800, 3200, 12800)  # the most voxels that a layer reads in training, coarsest first
    qim: bool = True  # the query initialization module
    seeds: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (512, 196)  # points that enter each of its stages
    aggregation_layers: PositiveInt = 2  # layers in each of its stages
    nms_iou: Annotated[float, Field(ge=0, le=1)] = 0.7  # Above this, a stage drops the worse of two masks.
    cluster_layer: bool = True  # Each voxel is read by one query.
    cluster_passes: PositiveInt = 2  # With `cluster_layer`, this takes the place of `passes`.
    denoising: bool = True  # extra queries near the true centres, in training
    denoising_copies: PositiveInt = 3  # copies of each centre: the paper's β
    denoising_deviation: NonNegativeFloat = 0.05  # their noise in metres: the paper's σ

    def build(self, backbone: Backbone, classes: int) -> "QueryDecoder":
        return QueryDecoder(self, backbone.level_widths[-self.levels :], backbone.width, classes)

    def scaled(self, factor: float) -> Self:
        seeds = tuple(max(1, round(count * factor)) for count in self.seeds)
        return super().scaled(factor).model_copy(update={"seeds": seeds})

    def tested_with(self, queries: int) -> Self:
        if self.qim and queries > self.seeds[-1]:
            raise ValueError(f"inference.queries must not pass the last stage's seeds ({self.seeds[-1]})")
        return self.model_copy(update={"queries": queries})

    @model_validator(mode="after")
    def _stages_shrink(self) -> Self:
        counts = [*self.seeds, self.queries]
        if self.qim and counts != sorted(counts, reverse=True):
            raise ValueError(f"seeds {self.seeds} must not rise, nor fall below queries ({self.queries})")
        return self


class QueryDecoder(Decoder):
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
            assert scenes.index
            xyz, valid, cells = scenes.index.xyz, scenes.index.valid, scenes.index.cells
        else:
            xyz, valid, cells = scenes.xyz, scenes.voxel_valid, scenes.cells
        count = self.settings.seeds[0] if self.settings.qim else self.settings.queries
        anchors = []
        for scene, voxels in enumerate(valid.sum(1).tolist()):
            points = xyz[scene, :voxels].numpy()
            if cells is None:
                anchors.append(farthest_points(points, count))
            else:
                anchors.append(points[farthest_cells(cells[scene, :voxels].numpy(), count)])
        return replace(scenes, anchors=torch.from_numpy(np.stack(anchors)))

    def forward(self, scene: Pyramid, targets: Targets | None = None) -> Proposals:
        """Proposals from the initial queries and after each layer."""
        settings, anchors = self.settings, scene.anchors
        scenes = len(scene.valid)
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
            queries = torch.cat([queries, self.content(encode(centres))], 1)
            anchors = torch.cat([anchors, centres], 1)
            groups = denoising_groups(targets, settings.queries, settings.denoising_copies)

        proposals = self.heads(*self._refine(scene, queries, anchors, groups, encode), mask_features, scene.valid)
        denoising = proposals.part(queries=slice(settings.queries, None)) if groups.sizes[1:] else None
        return replace(proposals.part(queries=slice(settings.queries)), seed_stages=tuple(seeds), denoising=denoising)

    def losses(
        self, proposals: Proposals, targets: Targets, pairs: Pairs, settings: LossSettings, whole: Sequence[Targets]
    ) -> dict[str, Tensor]:
        return extra_losses(proposals, targets, pairs, settings, whole)

    def _initialize(
        self, scene: Pyramid, anchors: Tensor, mask_features: Tensor, encode: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor, list[Proposals]]:
        """The query initialization module: queries [B, Q, D], their anchors [B, Q, 3], and each stage's proposals."""
        assert self.content
        settings = self.settings
        scenes, tokens = scene.valid.shape
        token = scene.voxel_token + tokens * torch.arange(scenes, device=scene.valid.device)[:, None]
        token = token.where(scene.voxel_valid, scenes * tokens)
        with torch.no_grad():
            codes = mapped_mean(encode, scene.xyz, token, scenes * tokens + 1)[:-1]
        keys = autocast_once(mask_features + codes.view_as(mask_features))

        seeds = self.content(encode(anchors))
        stages = []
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
        outputs, position = [(queries, anchors)], None
        for levels in self._keys(scene):
            for layer, keys in zip(self.layers, levels):
                mask_queries, anchors = self.heads.guide(queries, anchors)
                if position is None or self.settings.qim:  # Otherwise the anchors never move.
                    position = self.position(encode(anchors))
                queries = layer(queries, position, mask_queries, keys, groups)
                outputs.append((queries, anchors))
        return _stacked(outputs)

    def _keys(self, scene: Pyramid) -> Iterator[tuple[Keys, ...]]:
        """Each pass's keys at each level: all its voxels, or in training a new random sample of a large level.

        They depend on no query, so a level's are projected for all passes at once.
        """
        settings = self.settings
        passes = range(settings.cluster_passes if settings.cluster_layer else settings.passes)
        large = [n for n, level in enumerate(scene.levels) if level.valid.shape[1] > settings.sampled_keys[n]]
        noise: dict[int, list[Tensor]] = {number: [] for number in large if self.training}
        for _, number in product(passes, noise):
            noise[number].append(torch.rand_like(scene.levels[number].xyz[..., 0]))
        by_level: list[Iterable[Keys]] = []
        for number, (layer, level) in enumerate(zip(self.layers, scene.levels)):
            assert isinstance(layer, DecoderLayer)
            encode = self.fourier.within(level.xyz, level.valid)
            if sampled := number in noise:
                level = _sample(level, torch.stack(noise[number]), settings.sampled_keys[number])
            with torch.no_grad():
                mask_features = self.mask_features(level.token_features)
            parts = *layer.embed(level.features, encode(level.xyz)), mask_features, level.valid
            if sampled:
                by_level.append(map(Keys, *(part.unbind() for part in parts)))
            else:
                by_level.append([Keys(*parts)] * len(passes))
        return zip(*by_level)


def _sample(level: Level, noise: Tensor, count: int) -> Level:
    """For each pass's [passes, B, K] uniform noise, `count` of each scene's voxels: [passes, B, count, ...]."""
    scenes, voxels = level.valid.shape
    index = (noise + level.valid).topk(count, sorted=False).indices
    rows = (index + torch.arange(0, scenes * voxels, voxels, device=index.device)[:, None]).flatten()
    return Level(*(part.flatten(0, 1).index_select(0, rows).unflatten(0, index.shape) for part in vars(level).values()))


def _stacked(outputs: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    states, anchors = zip(*outputs)
    return torch.stack(states), torch.stack(anchors)
