"""The backbones, which give each voxel a feature."""

from pkgutil import resolve_name

from torch import nn

from ..batch import Tokens, Voxels
from ..kinds import BACKBONES
from ..settings import BackboneSettings


class Backbone(nn.Module):
    """Its `forward` maps features [V, inputs] on a `Grid` to [V, width]."""

    width: int
    level_widths: tuple[int, ...] = ()  # of the coarser levels that `encode` also gives, coarsest first

    def prepare(self, voxels: Voxels) -> Voxels:
        """Adds what `encode` needs that depends only on the scans. It runs in the loader."""
        return voxels

    def encode(self, voxels: Voxels) -> Tokens:
        raise NotImplementedError


def build_backbone(settings: BackboneSettings, inputs: int) -> Backbone:
    return resolve_name(BACKBONES[settings.kind])(settings, inputs)
