"""Where a user's findings about a card are kept, for all of their studies."""

from pathlib import Path

import torch
from platformdirs import user_cache_path

from superseg.model.sparse.spconv import library_versions

from ..io.files import value_hash


def cache_file(name: str, device: torch.device, *others: str) -> Path:
    """Another kind of card, or another version of a library, gets another file."""
    key = value_hash([torch.cuda.get_device_name(device), str(torch.__version__), library_versions(), *others])
    return user_cache_path("superseg") / f"{name}-{key}.json"
