"""A backbone and a decoder."""

from typing import Any, Self

from torch import nn

from .backbones import BackboneSettings
from .batch import Proposals, Targets, Tokens, Voxels
from .decoders import DecoderSettings


class Segmenter(nn.Module):
    def __init__(self, backbone: BackboneSettings, decoder: DecoderSettings, classes: int, inputs: int = 6) -> None:
        super().__init__()
        self.backbone = backbone.build(inputs)
        self.decoder = decoder.build(self.backbone, classes)
        self.levels = decoder.levels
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

    def prepare(self, scenes: Any) -> Any:
        """Adds what `forward` needs that depends only on the scans. It runs on the host, so a loader can work ahead."""
        if isinstance(scenes, Voxels):
            scenes = self.backbone.prepare(scenes, self.levels)
        return self.decoder.prepare(scenes)

    def forward(self, scenes: Voxels | Tokens, targets: Targets | None = None) -> Proposals:
        """Takes voxels, or what the backbone's `encode` gave for them earlier. Only denoising reads the targets."""
        tokens = self.backbone.encode(scenes) if isinstance(scenes, Voxels) else scenes
        return self.decoder(tokens, targets)
