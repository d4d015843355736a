"""Linear layers whose large CPU products run on the project's kernels, which outrun MKL's twofold on AMD."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..sparse.cpu import Convolution
from ..sparse.rules import TILE, Rules


class Linear(nn.Linear):
    min_products: float = 2**23  # Below this, the call costs more than it saves.

    def forward(self, input: Tensor) -> Tensor:
        """[..., in] to [..., out]."""
        small = input.numel() * self.out_features < self.min_products or self.out_features % 32
        if small or not input.is_cpu or torch.is_autocast_enabled("cpu") or input.dtype != torch.float32:
            return super().forward(input)
        rows = input.flatten(0, -2)
        rules = _identity(len(rows))
        product = Convolution.apply(rows, self.weight.T[None], rules, rules, None)
        return product.add_(self.bias).unflatten(0, input.shape[:-1])


def project(input: Tensor, *layers: Linear) -> tuple[Tensor, ...]:
    """Each layer's [..., out] for one [..., in] input. A GPU takes them in one product; the CPU gains nothing."""
    if input.is_cpu:
        return tuple(layer(input) for layer in layers)
    weight, bias = torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])
    return F.linear(input, weight, bias).chunk(len(layers), -1)


@lru_cache(maxsize=8)
def _identity(rows: int) -> Rules:
    numbers = np.arange(rows, dtype=np.int32)
    return Rules(numbers, numbers, np.append(np.arange(0, rows, TILE), rows), rows)
