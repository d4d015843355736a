"""Tensors on disk, as safetensors: nothing is ever unpickled."""

from pathlib import Path
from typing import Any

import orjson
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from .errors import reading
from .files import replacing

VERSIONS = {"backbone": 1, "model": 1, "features": 1}


def write_tensors(path: Path, tensors: dict[str, Tensor], kind: str, **details: Any) -> None:
    metadata = orjson.dumps({"format": kind, "version": VERSIONS[kind], **details}).decode()
    with replacing(path) as temporary:
        temporary.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, {"superseg": metadata}))


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with reading(path, SafetensorError), safe_open(path, "pt") as file:
        details = orjson.loads((file.metadata() or {}).get("superseg", "{}"))
        if (details.get("format"), details.get("version")) != (kind, VERSIONS[kind]):
            raise ValueError(f"not a superseg {kind} file of version {VERSIONS[kind]}")
        return {name: file.get_tensor(name) for name in file.offset_keys()}, details
