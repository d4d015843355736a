"""A checkpoint of PyTorch Lightning: a zip with a pickle, whose tensors lie beside it."""

import zipfile
import zlib
from math import prod
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .state import MAX_BYTES
from .unpickling import Inert, read_pickle

MAX_PICKLE_BYTES = 50_000_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, AttributeError)
DTYPES = {"torch.FloatStorage": torch.float32, "torch.HalfStorage": torch.float16, "torch.LongStorage": torch.int64}


class Checkpoint:
    """Opening one reads no tensor. A damaged file raises ValueError or one of `DAMAGE`."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"over the limit of {MAX_BYTES:,} bytes")
        self.path = path
        with zipfile.ZipFile(path) as archive:
            pickled = next((info for info in archive.infolist() if info.filename.endswith("/data.pkl")), None)
            if not pickled or pickled.file_size > MAX_PICKLE_BYTES:
                raise ValueError(f"it holds no PyTorch pickle of up to {MAX_PICKLE_BYTES:,} bytes")
            self.folder = pickled.filename.removesuffix("data.pkl")
            self.contents = _mapping(read_pickle(archive.read(pickled)))
        self.stored = _mapping(self.contents.get("state_dict", self.contents))

    def setting(self, key: str) -> Any:
        """A plain value of the stored configuration, by its dotted key. It is None if there is none."""
        value: Any = self.contents
        for name in ("hyper_parameters", "config", *key.split(".")):
            value = _unwrapped(_mapping(value).get(name))
        if isinstance(value, list):
            return [item for item in map(_unwrapped, value) if isinstance(item, int)]
        plain = isinstance(value, int | float) or (isinstance(value, str) and "${" not in value)
        return value if plain else None

    def shape(self, name: str) -> tuple[int, ...]:
        return self._layout(name)[3]

    def empty_tensors(self) -> dict[str, Tensor]:
        """With their shapes, and no values."""
        return {name: torch.empty(self.shape(name), device="meta") for name in self.stored}

    def tensors(self) -> dict[str, Tensor]:
        layouts = {name: self._layout(name) for name in self.stored}
        with zipfile.ZipFile(self.path) as archive:
            members = {name: archive.getinfo(f"{self.folder}data/{layout[0]}") for name, layout in layouts.items()}
            unpacked = sum(member.file_size for member in members.values())
            if max(unpacked, 4 * sum(prod(layout[3]) for layout in layouts.values())) > MAX_BYTES:
                raise ValueError(f"its tensors are over the limit of {MAX_BYTES:,} bytes")
            tensors = {}
            for name, (_, dtype, offset, shape, strides) in layouts.items():
                storage = torch.frombuffer(bytearray(archive.read(members[name])), dtype=dtype)
                tensor = storage.as_strided(shape, strides, offset).clone(memory_format=torch.contiguous_format)
                tensors[name] = tensor.float() if tensor.is_floating_point() else tensor
            return tensors

    def _layout(self, name: str) -> tuple[str, torch.dtype, int, tuple[int, ...], tuple[int, ...]]:
        """A tensor's storage, type, offset, shape and strides."""
        match self.stored[name]:
            case Inert(
                name="torch._utils._rebuild_tensor_v2",
                arguments=(Inert(arguments=(_, Inert(name=kind), str(key), *_)), int(offset), shape, strides, *_),
            ) if kind in DTYPES and len(shape) <= 5 and all(isinstance(n, int) and n >= 0 for n in (*shape, *strides)):
                return key, DTYPES[kind], offset, shape, strides
        raise ValueError(f"{name} is not a plain tensor")


def _mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, Inert):
        return value.items
    return value if isinstance(value, dict) else {}


def _unwrapped(value: Any) -> Any:
    """OmegaConf keeps each value and each section in a node."""
    if isinstance(value, Inert) and isinstance(value.state, dict):
        return value.state.get("_content", value.state.get("_val", value))
    return value
