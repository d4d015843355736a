"""Mask3D's backbone: Res16UNet (Choy et al., 2019), 34C by default."""

from functools import partial
from typing import Literal

import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from ..layers.memory import in_slabs
from ..settings import PerLevel
from ..sparse import BatchNorm, Conv, Down, Grid, Up
from . import Backbone, BackboneSettings

SlowNorm = partial(BatchNorm, momentum=0.02)  # everywhere but on a block's main path


class Res16UNetSettings(BackboneSettings):
    kind: str = "res16unet"
    stem_size: Literal[1, 3, 5, 7] = 5  # the side of the first convolution's kernel
    stem_width: PositiveInt = 32  # the width of its output
    down_widths: PerLevel = (32, 64, 128, 256)  # the widths at strides 2, 4, 8 and 16
    down_blocks: PerLevel = (2, 3, 4, 6)  # residual blocks at those strides
    up_widths: PerLevel = (256, 128, 96, 96)  # the widths at strides 8, 4, 2 and 1
    up_blocks: PerLevel = (2, 2, 2, 2)  # residual blocks at those strides

    @property
    def level_widths(self) -> tuple[int, ...]:
        return self.down_widths[-1], *self.up_widths[:-1]

    def build(self, inputs: int) -> "Res16UNet":
        return Res16UNet(self, inputs)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.conv1, self.norm1 = Conv(inputs, width), BatchNorm(width)
        self.conv2, self.norm2 = Conv(width, width), BatchNorm(width, relu=False)
        self.shortcut = None if inputs == width else Conv(inputs, width, 1)
        self.shortcut_norm = None if inputs == width else SlowNorm(width, relu=False)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        hidden = self.conv2(self.conv1(features, grid, norm=self.norm1), grid, norm=self.norm2)
        if self.shortcut and self.shortcut_norm:
            features = self.shortcut(features, grid, norm=self.shortcut_norm)
        return F.relu(hidden.add_(features), inplace=True)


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
        self.conv, self.norm = Down(inputs, inputs), SlowNorm(inputs)
        self.blocks = Blocks(inputs, width, blocks)

    def forward(self, features: Tensor, grid: Grid) -> tuple[Tensor, Grid]:
        features, coarse = self.conv(features, grid)
        return self.blocks(self.norm(features), coarse), coarse


class UpStage(nn.Module):
    def __init__(self, inputs: int, skipped: int, width: int, blocks: int) -> None:
        super().__init__()
        self.conv = Up(inputs, width, by_fan_out=True)  # as MinkowskiEngine's
        self.norm = SlowNorm(width)
        self.blocks = Blocks(width + skipped, width, blocks)

    def forward(self, features: Tensor, coarse: Grid, skip: Tensor, grid: Grid) -> tuple[Tensor, Grid]:
        upsampled = self.norm(self.conv(features, coarse))
        reach = 2 * len(self.blocks)  # a voxel for each convolution
        return in_slabs(self.blocks, reach, upsampled, skip, grid), grid


class Res16UNet(Backbone):
    def __init__(self, settings: Res16UNetSettings, inputs: int) -> None:
        super().__init__()
        self.width = settings.up_widths[-1]
        self.level_widths = settings.level_widths
        down = (settings.stem_width, *settings.down_widths)
        up = (*self.level_widths, self.width)
        self.stem = Conv(inputs, down[0], settings.stem_size)
        self.stem_norm = SlowNorm(down[0])
        self.down = nn.ModuleList(map(DownStage, down, down[1:], settings.down_blocks))
        self.up = nn.ModuleList(map(UpStage, up, down[-2::-1], up[1:], settings.up_blocks))

    def pyramid(self, features: Tensor, grid: Grid) -> list[tuple[Tensor, Grid]]:
        """Features at strides 16, 8, 4, 2 and 1."""
        skips = [(self.stem(features, grid, norm=self.stem_norm), grid)]
        for stage in self.down:
            skips.append(stage(*skips[-1]))
        levels = [skips.pop()]
        for stage in self.up:
            levels.append(stage(*levels[-1], *skips.pop()))
        return levels

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        """[V, inputs] to [V, width]."""
        return self.pyramid(features, grid)[-1][0]
