"""Tensors on disk, as safetensors: nothing is ever unpickled."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import reading
from .files import replacing
from .versions import read_stamp, stamp


def write_tensors(path: Path, tensors: dict[str, Tensor], kind: str, **details: Any) -> None:
    metadata = stamp(kind, details).decode()
    with replacing(path) as temporary:
        temporary.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, {"superseg": metadata}))


def read_details(path: Path, kind: str) -> dict[str, Any]:
    with reading(path, SafetensorError), safe_open(path, "pt") as file:
        return read_stamp((file.metadata() or {}).get("superseg"), kind)


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    details = read_details(path, kind)
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in file.offset_keys()}, details
