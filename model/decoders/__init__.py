"""The decoders, which turn a backbone's features into masks and classes."""

from pkgutil import resolve_name
from typing import Any

from torch import nn

from ..backbones import Backbone
from ..kinds import DECODERS
from ..settings import DecoderSettings


class Decoder(nn.Module):
    """Its `forward` maps what the backbone encoded, and in training the `Targets`, to `Proposals`."""

    def prepare(self, scenes: Any) -> Any:
        """Adds what `forward` needs that depends only on the scans. It runs in the loader."""
        return scenes


def build_decoder(settings: DecoderSettings, backbone: Backbone, classes: int) -> Decoder:
    return resolve_name(DECODERS[settings.kind])(settings, backbone, classes)
