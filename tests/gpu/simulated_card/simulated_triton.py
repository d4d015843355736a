"""Runs spconv-triton's kernels in Triton's interpreter, under the library's own host code.

Torch stands in for the slowest kernels, unless `interpret_all` is set.
"""

import threading

import torch
import triton.testing
from torch.utils._python_dispatch import _disable_current_modes
from triton.runtime.interpreter import InterpretedFunction

interpret_all = False
_interpreter_free = threading.Lock()


def _run(kernel, *args, grid, warmup, interpret=InterpretedFunction.run, **options):
    if any(isinstance(a, torch.Tensor) and not a.is_cuda for a in args):
        raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
    if warmup:
        return
    args = [a.host if isinstance(a, torch.Tensor) else a for a in args]
    named = dict(zip(kernel.arg_names, args))
    if "BLOCK" in options and not interpret_all:  # One large block spares the interpreter its loop over the grid.
        options["BLOCK"] = min(triton.next_power_of_2(named.get("KV_N", named.get("N"))), 2**16)
    with _disable_current_modes(), torch.autocast("cpu", enabled=False):
        if kernel.__name__ in STAND_INS and not interpret_all:
            STAND_INS[kernel.__name__](**named)
        else:
            with _interpreter_free:
                interpret(kernel, *args, grid=grid, warmup=False, **options)


def _gather_gemm(feats_ptr, weight_ptr, pairs_ptr, out_ptr, N_dim, R_dim, kv, s_wkv, s_wr, s_wn, **_):
    assert feats_ptr.dtype == weight_ptr.dtype, "tl.dot needs one type"
    weight, rows = weight_ptr.as_strided((kv, R_dim, N_dim), (s_wkv, s_wr, s_wn)).float(), feats_ptr.float()
    out = torch.zeros(out_ptr.shape)
    for offset, sources in enumerate(pairs_ptr):
        targets = (sources >= 0).nonzero()[:, 0]
        out.index_add_(0, targets, rows.index_select(0, sources[targets]) @ weight[offset])
    out_ptr.copy_(out)


def _weight_gradient(feats_ptr, gout_ptr, sig_i_ptr, sig_o_ptr, seg_ptr, dw_ptr, **_):
    assert feats_ptr.dtype == gout_ptr.dtype, "tl.dot needs one type"
    rows, grads, edges = feats_ptr.float(), gout_ptr.float(), seg_ptr.tolist()
    dw_ptr.zero_()
    for offset, part in enumerate(map(slice, edges, edges[1:])):
        dw_ptr[0, :, offset] = grads.index_select(0, sig_o_ptr[part]).T @ rows.index_select(0, sig_i_ptr[part])


def _membership(out_lin_ptr, sorted_lin_ptr, sort_idx_ptr, pvalid_ptr, out_row_ptr, valid_ptr, N, **_):
    place = torch.searchsorted(sorted_lin_ptr, out_lin_ptr).clamp_(max=N - 1)
    out_row_ptr.copy_(sort_idx_ptr[place])
    valid_ptr.copy_((sorted_lin_ptr[place] == out_lin_ptr) & (pvalid_ptr != 0))


STAND_INS = {
    "_gather_gemm_kernel": _gather_gemm,
    "_dweight_masked_kernel": _weight_gradient,
    "_subm_membership_kernel": _membership,
}


def install():
    InterpretedFunction.run = _run
    triton.testing.do_bench = lambda *_, **__: 1.0  # Timing needs a driver.
