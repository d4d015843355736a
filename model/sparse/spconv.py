"""The GPU backend: an adapter to the spconv API."""

import logging
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Self

import torch
from torch import Tensor, nn

from . import tiles
from .norm import BatchNorm

# spconv drops the last slab of an odd extent, which would make a scene depend on its batch.
# This multiple keeps the extent even through seven halvings.
EXTENT_MULTIPLE = 128


@cache
def uses_triton() -> bool:
    """A CUDA build of spconv is used if there is one, and else spconv-triton. Never spconv's faulty CPU build."""
    return not find_spec("spconv") or import_module("spconv.cppconstants").CPU_ONLY_BUILD


@cache
def gpu_library() -> ModuleType:
    logging.getLogger("torch.fx._symbolic_trace").setLevel(logging.ERROR)  # Both libraries set off a notice there.
    if not uses_triton():
        return import_module("spconv.pytorch")
    tiles.install()
    return import_module("spconv_triton.pytorch")


def library_versions() -> dict[str, str]:
    return {
        name: import_module(name).__version__
        for name in (("spconv_triton", "triton") if uses_triton() else ("spconv",))
    }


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

    def convolve(
        self, features: Tensor, weight: Tensor, residual: Tensor | None = None, norm: BatchNorm | None = None
    ) -> Tensor:
        out = self._submanifold(features, weight)
        if residual is not None:
            out = out.add_(residual)
        return norm(out) if norm else out

    def _submanifold(self, features: Tensor, weight: Tensor) -> Tensor:
        if len(weight) == 1:  # spconv would read this kernel's memory transposed.
            return features @ weight.squeeze(0)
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
        layer = _layer(kind, inputs, outputs, size, torch.is_grad_enabled(), **options)
        dtype = torch.float16 if torch.is_autocast_enabled() else features.dtype
        theirs = weight.to(dtype).permute(2, 0, 1).contiguous().view(outputs, size, size, size, inputs)
        vars(layer)["weight"] = theirs  # This hides its parameter, in less time than `functional_call` takes.
        try:
            return layer.forward(self.tensor.replace_feature(features.to(dtype).contiguous()))
        finally:
            del vars(layer)["weight"]


@cache
def _layer(kind: type, inputs: int, outputs: int, size: int, training: bool, **options: Any) -> nn.Module:
    """A layer without storage: each call lends it our weight."""
    with torch.device("meta"):
        return kind(inputs, outputs, size, bias=False, **options).train(training)
