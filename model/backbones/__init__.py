"""Builds either backbone from its settings."""

from ..settings import BackboneSettings, UNetSettings
from .res16unet import Res16UNet
from .unet import UNet

Backbone = UNet | Res16UNet


def build_backbone(settings: BackboneSettings, inputs: int) -> Backbone:
    return UNet(settings, inputs) if isinstance(settings, UNetSettings) else Res16UNet(settings, inputs)
