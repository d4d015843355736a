"""A backbone and a decoder, joined by pooling."""

from typing import Self

from torch import nn

from .batch import Proposals, Tokens, Voxels
from .pooling import pool_tokens
from .settings import SPFormerSettings, UNetSettings
from .sparse import make_grid
from .spformer import SPFormerDecoder
from .unet import UNet


class Segmenter(nn.Module):
    def __init__(self, backbone: UNetSettings, decoder: SPFormerSettings, classes: int) -> None:
        super().__init__()
        self.backbone = UNet(backbone)
        self.decoder = SPFormerDecoder(decoder, self.backbone.width, classes)
        self.frozen = False

    def freeze_backbone(self) -> Self:
        """Fixes its weights and its batch statistics."""
        self.frozen = True
        self.backbone.requires_grad_(False)
        return self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode and not self.frozen)
        return self

    def encode(self, voxels: Voxels) -> Tokens:
        return pool_tokens(self.backbone(voxels.features, make_grid(voxels.coords)), voxels)

    def forward(self, scenes: Voxels | Tokens) -> Proposals:
        """Takes voxels, or the tokens that `encode` gave for them earlier."""
        return self.decoder(self.encode(scenes) if isinstance(scenes, Voxels) else scenes)
