"""Mixed precision for training on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .sparse import Conv, Down, Up


class MixedPrecision:
    """Autocast to float16, with the weights of all products cast in one operation and not in two for each."""

    def __init__(self, network: nn.Module) -> None:
        layers = [module for module in network.modules() if isinstance(module, nn.Linear | Conv | Down | Up)]
        self.weights = [
            (layer, name, weight)
            for layer in layers
            for name, weight in layer.named_parameters()
            if weight.requires_grad
        ]

    @contextmanager
    def __call__(self, device: torch.device) -> Iterator[None]:
        halves = _Halve.apply(*(weight for _, _, weight in self.weights))
        for (layer, name, _), half in zip(self.weights, halves):
            vars(layer)[name] = half  # This hides the parameter, which stays registered.
        try:
            # Older torch caches a weight that is first used under no_grad without its gradient, so it never learns.
            with torch.autocast(device.type, torch.float16, cache_enabled=False):
                yield
        finally:
            for layer, name, _ in self.weights:
                del vars(layer)[name]


class _Halve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *weights: Tensor) -> tuple[Tensor, ...]:
        ctx.set_materialize_grads(False)  # An unused weight has no gradient, and so no weight decay.
        return tuple(_cast(list(weights), torch.float16))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        cast = iter(_cast([grad for grad in grads if grad is not None], torch.float32))
        return tuple(None if grad is None else next(cast) for grad in grads)


def _cast(tensors: list[Tensor], dtype: torch.dtype) -> list[Tensor]:
    copies = [torch.empty_like(tensor, dtype=dtype) for tensor in tensors]
    torch._foreach_copy_(copies, tensors)
    return copies


def autocast_once(tensor: Tensor) -> Tensor:
    """The type that a product would cast it to. Autocast would do so again for each layer that reads it."""
    device = tensor.device.type
    return tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor
