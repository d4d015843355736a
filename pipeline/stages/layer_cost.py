"""Measures one decoder layer's memory, arithmetic and time in inference (QueryFormer's Table 7)."""

import weakref
from collections.abc import Callable
from math import inf, prod
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.benchmark import Timer
from torch.utils.flop_counter import FlopCounterMode

from superseg.model.decoders.queryformer.decoder import QueryFormerSettings
from superseg.model.decoders.queryformer.layers import DecoderLayer, Groups, Keys
from superseg.model.layers.linear import Linear

from ..jobs.store import Work
from ..training.device import device_name, pick_device


@torch.no_grad()
def run(work: Work, decoder: QueryFormerSettings, inputs: int, keys: int, machine: str) -> dict[str, float]:
    """`machine` is only part of the job's id: a time says nothing about other hardware."""
    device, threads = pick_device(), torch.get_num_threads()
    torch.manual_seed(0)
    with device:
        layer, queries = DecoderLayer(decoder, inputs).eval(), torch.randn(3, 1, decoder.queries, decoder.width)
        position, mask_features = torch.randn(2, 1, keys, decoder.width)
        features, valid = torch.randn(1, keys, inputs), torch.ones(1, keys).bool()
        groups = Groups([decoder.queries], torch.ones(1, decoder.queries).bool())

    def forward() -> torch.Tensor:
        return layer(*queries, Keys(*layer.embed(features, position), mask_features, valid), groups)

    seconds = Timer("forward()", globals={"forward": forward}, num_threads=threads).blocked_autorange(min_run_time=1)
    for module in layer.modules():
        if isinstance(module, Linear):  # The counters see only torch's own operations.
            module.min_products = inf
    with PeakMemory() as memory:
        forward()
    work.facts["device"] = device_name(device)
    return {"memory_KB": memory.peak / 1000, "GFLOPs": count_flops(forward) / 1e9, "time_ms": 1000 * seconds.median}


def count_flops(forward: Callable[[], object]) -> int:
    """Matrix products, and the elementwise products and sums that attention over clusters has in their place."""
    aten = torch.ops.aten
    elementwise = {
        **dict.fromkeys((aten.mul, aten.mul_), lambda *_, out_shape, **__: prod(out_shape)),
        aten.sum: lambda shape, *_, **__: prod(shape),
        aten.scatter_add_: lambda _, __, index, *___, **____: prod(index),
    }
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False, custom_mapping=elementwise) as counter:
        forward()
    return counter.get_total_flops()


class PeakMemory(TorchDispatchMode):
    """The most bytes held at once by the tensors that operations return."""

    live = peak = 0

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def storages(tree: Any) -> dict[int, torch.UntypedStorage]:
            found = (leaf.untyped_storage() for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor))
            return {storage.data_ptr(): storage for storage in found}

        result, given = function(*args, **(kwargs or {})), storages((args, kwargs))
        for address, storage in storages(result).items():
            if address not in given:
                self.live += storage.nbytes()
                weakref.finalize(storage, self._release, storage.nbytes())
        self.peak = max(self.peak, self.live)
        return result

    def _release(self, size: int) -> None:
        self.live -= size
