"""Counts what a step asks of the card, real or simulated, by the line of ours that asks."""

import inspect
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
import triton
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from superseg import model, pipeline

OURS = tuple(package.__path__[0] for package in (model, pipeline))
# How often each waits for the card, to learn a value or the size of its result.
WAITS = dict.fromkeys(
    ("equal", "nonzero", "masked_select", "_unique2", "unique_dim", "unique_consecutive", "repeat_interleave"), 1
) | {"bincount": 2}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
FREE = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided", "_unsafe_view", "lift_fresh"}


class Counts(TorchDispatchMode):
    """`operations` leaves out views. What the convolution library causes is counted apart, but for its operations."""

    def __init__(self):
        super().__init__()
        self.by_line = Counter()  # by (kind, operation, line)

    def __enter__(self):
        self.lifted = torch._C._only_lift_cpu_tensors()
        torch._C._set_only_lift_cpu_tensors(True)  # torch.tensor(..., device="cuda") then copies where we can see it.
        return super().__enter__()

    def __exit__(self, *error):
        torch._C._set_only_lift_cpu_tensors(self.lifted)
        return super().__exit__(*error)

    def __getitem__(self, kind):
        return sum(count for (own, _, _), count in self.by_line.items() if own == kind)

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name, kwargs = op.overloadpacket.__name__, kwargs or {}
        result = op(*args, **kwargs)
        if not any(isinstance(leaf, torch.Tensor) and leaf.is_cuda for leaf in tree_leaves((args, result))):
            return result
        source = args[name == "copy_"] if name in ("copy_", "_to_copy") else None
        if name == "_local_scalar_dense" or (source is not None and source.is_cuda and result.is_cpu):
            self.add("synchronisations", name)
        elif source is not None and source.is_cpu:
            non_blocking = kwargs.get("non_blocking") or any(args[2:])
            self.add("blocking_uploads", name, not (non_blocking and source.is_pinned()))
        elif not op.is_view and name not in FREE:
            self.add("operations", name)
            self.add("synchronisations", name, WAITS.get(name, 0))
            for index in args[1] if name in INDEXING else ():
                if index is not None:
                    self.add("blocking_uploads", name, index.is_cpu)
                    self.add("synchronisations", name, index.is_cuda and index.dtype == torch.bool)
        return result

    def add(self, kind, name, count=1):
        if not count:
            return
        frame, in_library = sys._getframe(), False
        while frame and not frame.f_code.co_filename.startswith(OURS):
            in_library |= "/spconv" in frame.f_code.co_filename
            frame = frame.f_back
        line = f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else "backward"
        self.by_line[f"library_{kind}" if in_library and kind != "operations" else kind, name, line] += count


@contextmanager
def kernel_variants():
    """Collects what Triton would compile with an empty cache: a variant for all that it specialises a kernel on."""
    variants, kind = set(), type(triton.jit(_nothing))

    def run(kernel, *args, grid, warmup, launch=kind.run, **options):
        parameters = inspect.signature(kernel.fn).parameters
        settings = getattr(kernel, "kwargs", None) or vars(kernel)  # The interpreter keeps them apart.

        def specialised(name, value):
            if name not in parameters or parameters[name].annotation is triton.language.constexpr:
                return value
            if isinstance(value, torch.Tensor):
                return value.dtype, value.storage_offset() * value.itemsize % 16 == 0
            return name in (settings["do_not_specialize"] or ()) or (value == 1, value % 16 == 0)

        given = dict(zip(parameters, args)) | options
        variants.add((kernel.fn.__name__, *((name, specialised(name, value)) for name, value in given.items())))
        return launch(kernel, *args, grid=grid, warmup=warmup, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "run", run)
        yield variants


def _nothing():
    pass
