"""What every conversion does with a state dict."""

import re
from itertools import count, takewhile

from torch import Tensor, nn

from ..errors import some

MAX_BYTES = 2_000_000_000  # The largest release, with its optimizer, takes a quarter of this.


def renamed(state: dict[str, Tensor], renames: dict[str, str]) -> dict[str, Tensor]:
    """Each pattern is replaced in turn. Attention's packed projections are taken apart."""
    ours: dict[str, Tensor] = {}
    for name, tensor in state.items():
        for pattern, replacement in renames.items():
            name = re.sub(pattern, replacement, name)
        if "in_proj_" in name:
            parts = zip(("query", "key", "value"), tensor.chunk(3))
            ours |= {name.replace("in_proj_", f"{part}."): rows.clone() for part, rows in parts}
        else:
            ours[name] = tensor
    return ours


def count_of(state: dict[str, Tensor], pattern: str) -> int:
    return len(list(takewhile(lambda index: pattern.format(index) in state, count())))


def check_fit(state: dict[str, Tensor], network: nn.Module) -> None:
    expected = network.state_dict()
    faults = {
        "has nothing for": [name for name in expected if name not in state],
        "has unknown tensors:": [name for name in state if name not in expected],
        "has the wrong shape for": [k for k, v in state.items() if k in expected and v.shape != expected[k].shape],
        "has values that are not finite in": [name for name, tensor in state.items() if not tensor.isfinite().all()],
    }
    for fault, names in faults.items():
        if names:
            raise ValueError(f"it {fault} {some(names, 5)}")
