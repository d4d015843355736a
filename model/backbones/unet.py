"""SPFormer's backbone: a sparse U-Net of pre-activation residual blocks."""

from functools import partial
from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ..sparse import BatchNorm, Conv, Down, Grid, Up, concatenate
from . import Backbone, BackboneSettings

Activation = partial(BatchNorm, eps=1e-4, momentum=0.1)  # with its ReLU


class UNetSettings(BackboneSettings):
    kind: str = "unet"
    # The width of each level, finest first.
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=8)] = (32, 64, 96, 128, 160)
    blocks: PositiveInt = 2  # residual blocks on each side of a level

    @property
    def level_widths(self) -> tuple[int, ...]:
        return self.widths[:0:-1]

    def build(self, inputs: int) -> "UNet":
        return UNet(self, inputs)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.norm1, self.conv1 = Activation(inputs), Conv(inputs, width)
        self.norm2, self.conv2 = Activation(width), Conv(width, width)
        self.shortcut = None if inputs == width else Conv(inputs, width, 1)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        hidden = self.conv1(self.norm1(features), grid, norm=self.norm2)
        return self.conv2(hidden, grid, residual=self.shortcut(features, grid) if self.shortcut else features)


class Level(nn.Module):
    """One resolution of the U-Net, holding all the coarser ones."""

    def __init__(self, widths: tuple[int, ...], blocks: int) -> None:
        super().__init__()
        width = widths[0]
        self.head = nn.ModuleList(Block(width, width) for _ in range(blocks))
        self.deeper = Level(widths[1:], blocks) if widths[1:] else None
        if self.deeper:
            self.down_norm, self.down = Activation(width), Down(width, widths[1])
            self.up_norm, self.up = Activation(widths[1]), Up(widths[1], width)
            self.tail = nn.ModuleList(Block(width if index else 2 * width, width) for index in range(blocks))

    def forward(self, features: Tensor, grid: Grid, coarser: list[tuple[Tensor, Grid]] | None = None) -> Tensor:
        """The outputs of the deeper levels are added to `coarser`, if it is given."""
        for block in self.head:
            features = block(features, grid)
        if self.deeper:
            coarse, coarse_grid = self.down(self.down_norm(features), grid)
            coarse = self.up_norm(self.deeper(coarse, coarse_grid, coarser))
            if coarser is not None:
                coarser.append((coarse, coarse_grid))
            upsampled = self.up(coarse, coarse_grid)
            features = concatenate(features, upsampled)
            for block in self.tail:
                features = block(features, grid)
        return features


class UNet(Backbone):
    def __init__(self, settings: UNetSettings, inputs: int = 6) -> None:
        super().__init__()
        self.width = settings.widths[0]
        self.level_widths = settings.level_widths
        self.stem = Conv(inputs, self.width)
        self.levels = Level(settings.widths, settings.blocks)
        self.norm = Activation(self.width)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        """[V, inputs] to [V, width]."""
        return self.norm(self.levels(self.stem(features, grid), grid))

    def pyramid(self, features: Tensor, grid: Grid) -> list[tuple[Tensor, Grid]]:
        coarser: list[tuple[Tensor, Grid]] = []
        finest = self.norm(self.levels(self.stem(features, grid), grid, coarser))
        return [*coarser, (finest, grid)]
