"""Tensors that report `cuda:0` and live in host memory. CUDA's autocast rules and GradScaler then really run."""

import threading
import warnings
import weakref
from types import SimpleNamespace

import torch
from torch.utils._pytree import tree_map_only

aten, CARD, HOST = torch.ops.aten, torch.device("cuda", 0), torch.device("cpu")
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # These take indices from the host.
TAKE_HOST_SCALARS = INDEXING | {"masked_fill", "masked_fill_", "fill_", "where"}
PRODUCTS = {"mm", "addmm", "bmm", "baddbmm"}
FACTORIES = (
    aten.empty.memory_format, aten.empty_strided.default, aten.arange.default, aten.arange.start, aten.arange.start_step
)  # fmt: skip
CUDA_ANSWERS = {
    "is_available": True,
    "_lazy_init": None,
    "current_device": 0,
    "device_count": 1,
    "synchronize": None,
    "manual_seed_all": None,
    "max_memory_reserved": 0,
    "is_current_stream_capturing": False,
    "is_bf16_supported": True,
    "get_device_name": "a simulated card",
    "get_device_capability": (9, 0),
    "get_device_properties": SimpleNamespace(multi_processor_count=132, major=9, minor=0),
}
_library = torch.library.Library("aten", "IMPL")
_pinned = weakref.WeakSet()  # of storages


class CardTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        self = torch.Tensor._make_wrapper_subclass(
            cls, host.shape, host.stride(), host.storage_offset(), dtype=host.dtype, device=CARD
        )
        self.host = host
        return self

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.detach().cpu().tolist()

    def untyped_storage(self):
        return self.host.untyped_storage()

    def __repr__(self):
        return f"card({self.host})"

    def __reduce_ex__(self, protocol):
        return self.detach().cpu().clone().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        name, kwargs = op.overloadpacket.__name__, kwargs or {}
        on_card, on_host = {}, []

        def unwrap(value):
            if isinstance(value, CardTensor):
                on_card[id(value.host)] = value
                return value.host
            if isinstance(value, torch.Tensor):
                on_host.append(value)
            return [*map(unwrap, value)] if isinstance(value, list | tuple) else value

        def wrap(value):
            if not isinstance(value, torch.Tensor):
                return type(value)(map(wrap, value)) if isinstance(value, list | tuple) else value
            if op._schema.is_mutable and (card := on_card.get(id(value))) is not None:
                if (card.shape, card.stride()) != (value.shape, value.stride()):  # resize_, squeeze_, out=
                    card.data = CardTensor(value)
                return card
            return value if name == "copy_" or kwargs.get("device") == HOST else CardTensor(value)

        host_args = unwrap(args)
        host_kwargs = {key: HOST if key == "device" else unwrap(value) for key, value in kwargs.items()}
        if not all(_may_stay_on_host(tensor, op, name, args) for tensor in on_host):
            raise RuntimeError(f"Expected all tensors to be on the same device, but found cuda:0 and cpu in {op}")
        return wrap(_compute(op, name, host_args, host_kwargs))


def _may_stay_on_host(tensor, op, name, args):
    if name == "copy_":
        return True
    if name in INDEXING and args[0].is_cuda and any(tensor is index for index in args[1]):
        return True
    return not tensor.ndim and (torch.Tag.pointwise in op.tags or name in TAKE_HOST_SCALARS or "foreach" in name)


def _compute(op, name, args, kwargs):
    if name in PRODUCTS:
        if len({a.dtype for a in args}) > 1 or not args[0].is_floating_point():
            raise RuntimeError(f"{name} on cuda got {[a.dtype for a in args]}")
        return op(*(a.float() if a.itemsize == 2 else a for a in args), **kwargs).to(
            args[0].dtype
        )  # as tensor cores do
    if name in ("_softmax", "_log_softmax") and args[2]:  # half_to_float exists only on CUDA
        return op(args[0].float(), args[1], False)
    if name in ("_softmax_backward_data", "_log_softmax_backward_data"):
        return op(*args[:3], args[0].dtype).to(args[3])
    if "flash_attention_for_cpu" in name and args[0].dtype == torch.float16:
        args, kwargs = tree_map_only(torch.Tensor, torch.Tensor.float, (args, kwargs))
        return tuple(out.half() if out.ndim == 4 else out for out in op(*args, **kwargs))
    return op(*args, **kwargs)


def _attention(q, k, v, attn_mask=None, dropout_p=0.0, is_causal=False, *, scale=None, enable_gqa=False):
    """One fused kernel, as on a card."""
    assert q.dtype == k.dtype == v.dtype and q.ndim == 4, "CUDA fuses attention only for one type and four axes"
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        with torch.utils._python_dispatch._disable_current_modes():
            assert not attn_mask.is_cuda or attn_mask.host.any(-1).all(), "a row of attention is fully masked"
        attn_mask = torch.where(attn_mask, q.new_zeros(()), q.new_full((), -torch.inf))
    return aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, attn_mask=attn_mask, scale=scale)[0]


def _pin_memory(tensor):
    if tensor.is_cuda:
        raise RuntimeError("only dense CPU tensors can be pinned")
    _pinned.add((pinned := tensor.clone()).untyped_storage())
    return pinned


def install():
    with warnings.catch_warnings(action="ignore"):  # A CUDA build of torch has kernels of its own for these.
        for op in FACTORIES:
            _library.impl(op, lambda *args, op=op, **kwargs: CardTensor(op(*args, **kwargs | {"device": HOST})), "CUDA")
        _library.impl("scaled_dot_product_attention", _attention, "AutogradCUDA")
    for name, answer in CUDA_ANSWERS.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.Tensor.pin_memory = _pin_memory
    torch.Tensor.is_pinned = lambda tensor: tensor.untyped_storage() in _pinned

    def run_thread(thread, run=threading.Thread.run):
        torch._C._set_only_lift_cpu_tensors(True)
        run(thread)

    # torch.tensor(..., device="cuda") then copies where Python can see it. Each thread has its own switch.
    torch._C._set_only_lift_cpu_tensors(True)
    threading.Thread.run = run_thread
    torch.__future__.set_swap_module_params_on_conversion(True)  # `parameter.data = ...` cannot change its class.
    torch.autograd.set_multithreading_enabled(False)
    torch.utils._foreach_utils._foreach_supported_types.append(CardTensor)
