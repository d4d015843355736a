"""The GPU backend: an adapter to the spconv API."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Self

import torch
from torch import Tensor, nn

from ..precision import autocast_once
from . import tiles

# spconv drops the last slab of an odd extent, which would make a scene depend on its batch.
# This multiple keeps the extent even through seven halvings.
EXTENT_MULTIPLE = 128


@cache
def gpu_library() -> ModuleType:
    """A CUDA build of spconv if there is one, else spconv-triton. Never spconv's faulty CPU build."""
    if find_spec("spconv") and not import_module("spconv.cppconstants").CPU_ONLY_BUILD:
        return import_module("spconv.pytorch")
    tiles.install()
    return import_module("spconv_triton.pytorch")


@dataclass
class SpconvGrid:
    library: ModuleType
    tensor: Any  # a SparseConvTensor, kept for its indices and its cache of rules
    level: int = 0

    @classmethod
    def from_coords(cls, coords: Tensor, extent: tuple[int, ...] = (), library: ModuleType | None = None) -> Self:
        library = library or gpu_library()
        scenes, *lengths = extent or (coords.amax(0) + 1).tolist()
        shape = [length + -length % EXTENT_MULTIPLE for length in lengths]
        empty = torch.empty(len(coords), 1, device=coords.device)
        return cls(library, library.SparseConvTensor(empty, coords.int().contiguous(), shape, scenes))

    @property
    def coords(self) -> Tensor:
        return self.tensor.indices

    def convolve(self, features: Tensor, weight: Tensor) -> Tensor:
        if len(weight) == 1:  # spconv would read this kernel's memory transposed.
            return features @ weight[0]
        # Rules made without gradients lack the backward half, so they are kept apart.
        key = f"same_{self.level}_{len(weight)}_{torch.is_grad_enabled()}"
        out = self._apply(self.library.SubMConv3d, features, weight, indice_key=key)
        self.tensor.indice_dict = out.indice_dict
        return out.features

    def downsample(self, features: Tensor, weight: Tensor) -> tuple[Tensor, "SpconvGrid"]:
        key = f"down_{self.level + 1}"
        out = self._apply(self.library.SparseConv3d, features, weight, stride=2, indice_key=key)
        return out.features, SpconvGrid(self.library, out, self.level + 1)

    def upsample(self, features: Tensor, weight: Tensor) -> Tensor:
        key = f"down_{self.level}"
        return self._apply(self.library.SparseInverseConv3d, features, weight, indice_key=key).features

    def _apply(self, kind: type, features: Tensor, weight: Tensor, **options: Any) -> Any:
        offsets, inputs, outputs = weight.shape
        size = round(offsets ** (1 / 3))
        layer = _layer(kind, inputs, outputs, size, **options).train(torch.is_grad_enabled())
        features = autocast_once(features)
        theirs = weight.permute(2, 0, 1).to(features.dtype, memory_format=torch.contiguous_format)
        theirs = theirs.reshape(outputs, size, size, size, inputs)
        sparse = self.tensor.replace_feature(features.contiguous())
        return torch.func.functional_call(layer, {"weight": theirs.contiguous()}, (sparse,))


@cache
def _layer(kind: type, inputs: int, outputs: int, size: int, **options: Any) -> nn.Module:
    """A layer without storage: each call lends it our weight."""
    with torch.device("meta"):
        return kind(inputs, outputs, size, bias=False, **options)
