"""Mask3D's backbone: Res16UNet (Choy et al., 2019), 34C by default."""

from dataclasses import replace
from functools import partial

import torch.nn.functional as F
from torch import Tensor, nn

from ..batch import Pyramid, Voxels
from ..layers.memory import in_slabs
from ..settings import Res16UNetSettings
from ..sparse import BatchNorm, Conv, Down, Grid, Up, make_grid
from . import Backbone
from .pyramid import build_pyramid, lay_out

SlowNorm = partial(BatchNorm, momentum=0.02)  # everywhere but on a block's main path


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.conv1, self.norm1 = Conv(inputs, width), BatchNorm(width)
        self.conv2, self.norm2 = Conv(width, width), BatchNorm(width, relu=False)
        self.shortcut = None if inputs == width else Conv(inputs, width, 1)
        self.shortcut_norm = None if inputs == width else SlowNorm(width, relu=False)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        hidden = self.norm2(self.conv2(self.norm1(self.conv1(features, grid)), grid))
        if self.shortcut and self.shortcut_norm:
            features = self.shortcut_norm(self.shortcut(features, grid))
        return F.relu(hidden + features, inplace=True)


class Blocks(nn.ModuleList):
    def __init__(self, inputs: int, width: int, count: int) -> None:
        super().__init__(Block(width if index else inputs, width) for index in range(count))

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        for block in self:
            features = block(features, grid)
        return features


class DownStage(nn.Module):
    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.conv, self.norm, self.blocks = Down(inputs, inputs), SlowNorm(inputs), Blocks(inputs, width, blocks)

    def forward(self, features: Tensor, grid: Grid) -> tuple[Tensor, Grid]:
        features, coarse = self.conv(features, grid)
        return self.blocks(self.norm(features), coarse), coarse


class UpStage(nn.Module):
    def __init__(self, inputs: int, skipped: int, width: int, blocks: int) -> None:
        super().__init__()
        self.conv, self.norm, self.blocks = Up(inputs, width), SlowNorm(width), Blocks(width + skipped, width, blocks)

    def forward(self, features: Tensor, coarse: Grid, skip: Tensor, grid: Grid) -> tuple[Tensor, Grid]:
        return in_slabs(self.blocks, 2 * len(self.blocks), self.norm(self.conv(features, coarse)), skip, grid), grid


class Res16UNet(Backbone):
    def __init__(self, settings: Res16UNetSettings, inputs: int) -> None:
        super().__init__()
        down, up = (settings.stem_width, *settings.down_widths), (settings.down_widths[-1], *settings.up_widths)
        self.level_widths, self.width = up[:-1], up[-1]
        self.stem, self.stem_norm = Conv(inputs, down[0], settings.stem_size), SlowNorm(down[0])
        self.down = nn.ModuleList(map(DownStage, down, down[1:], settings.down_blocks))
        self.up = nn.ModuleList(map(UpStage, up, down[-2::-1], up[1:], settings.up_blocks))

    def levels(self, features: Tensor, grid: Grid) -> list[tuple[Tensor, Grid]]:
        """Features at strides 16, 8, 4, 2 and 1."""
        skips = [(self.stem_norm(self.stem(features, grid)), grid)]
        for stage in self.down:
            skips.append(stage(*skips[-1]))
        levels = [skips.pop()]
        for stage in self.up:
            levels.append(stage(*levels[-1], *skips.pop()))
        return levels

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        """[V, inputs] to [V, width]."""
        return self.levels(features, grid)[-1][0]

    def prepare(self, voxels: Voxels) -> Voxels:
        return replace(voxels, layout=lay_out(voxels, len(self.down)))

    def encode(self, voxels: Voxels) -> Pyramid:
        return build_pyramid(self.levels(voxels.features, make_grid(voxels.coords, voxels.extent)), voxels)
