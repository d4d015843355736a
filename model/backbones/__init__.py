"""The backbones, which give each voxel a feature."""

from dataclasses import replace
from typing import Annotated

from pydantic import SerializeAsAny
from torch import Tensor, nn

from ..batch import Tokens, Voxels
from ..kinds import BACKBONES, Kind, chosen_from
from ..layers.pooling import pool_tokens
from ..sparse import Grid, make_grid
from .pyramid import build_pyramid, index_pyramid


class Backbone(nn.Module):
    """Its `forward` maps features [V, inputs] on a `Grid` to [V, width]."""

    width: int
    level_widths: tuple[int, ...] = ()  # as in its settings

    def pyramid(self, features: Tensor, grid: Grid) -> list[tuple[Tensor, Grid]]:
        """The features of each coarser level with their grid, coarsest first, and then what `forward` gives."""
        raise NotImplementedError

    def prepare(self, voxels: Voxels, levels: int = 0) -> Voxels:
        """Adds what `encode` needs that depends only on the scans. It runs in the loader."""
        return replace(voxels, index=index_pyramid(voxels, levels)) if levels else voxels

    def encode(self, voxels: Voxels) -> Tokens:
        """Each token's feature. With the coarser levels that `prepare` was asked for, this is a `Pyramid`."""
        grid = make_grid(voxels.coords, voxels.extent)
        if not voxels.index:
            return pool_tokens(self(voxels.features, grid), voxels)
        return build_pyramid(self.pyramid(voxels.features, grid)[-1 - len(voxels.index.levels) :], voxels)


class BackboneSettings(Kind):
    @property
    def level_widths(self) -> tuple[int, ...]:
        """Of the coarser levels that its `pyramid` gives, coarsest first. Each has half the next one's resolution."""
        return ()

    def build(self, inputs: int) -> Backbone:
        raise NotImplementedError


AnyBackbone = Annotated[SerializeAsAny[BackboneSettings], chosen_from(BACKBONES)]
