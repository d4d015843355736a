"""The CPU's multiply-accumulate loops.

Both passes are built from one block product whose sums stay in registers. It is written in LLVM's
portable vector types, which compile to AVX-512, AVX2, SSE or NEON. Each output number is summed
by one thread in a fixed order, so results do not depend on the number of threads.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, prange, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# The sums fill half of the vector registers: 16 with AVX-512 or NEON, 8 with AVX2.
ROWS, LANES = (8, 32) if "+avx512f" in _FEATURES else (4, 16)


@intrinsic
def _block(_: Any, c: Any, c_rows: Any, a: Any, a_rows: Any, a_steps: Any, b: Any, b_steps: Any) -> Any:
    """c[c_rows[r] + j] += Σ_t a[a_rows[r] + a_steps[t]] * b[b_steps[t] + j], for r < ROWS, j < LANES.

    All arguments are flat arrays. A row may be repeated; it is still added only once.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [context.make_array(kind)(context, builder, v) for kind, v in zip(signature.args, values)]
        c, c_rows, a, a_rows, a_steps, b, b_steps = (array.data for array in arrays)
        vector, int32 = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def shifted(base: Any, offsets: Any, index: Any) -> Any:
            return builder.gep(base, [builder.load(builder.gep(offsets, [index]))])

        def wide(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        outputs = [wide(shifted(c, c_rows, int32(r))) for r in range(ROWS)]
        inputs = [shifted(a, a_rows, int32(r)) for r in range(ROWS)]
        sums = [cgutils.alloca_once_value(builder, builder.load(row, align=4)) for row in outputs]
        with cgutils.for_range(builder, arrays[4].nitems) as loop:
            right = builder.load(wide(shifted(b, b_steps, loop.index)), align=4)
            for row, total in zip(inputs, sums):
                scalar = builder.load(shifted(row, a_steps, loop.index))
                lane = builder.insert_element(vector(ir.Undefined), scalar, int32(0))
                left = builder.shuffle_vector(lane, lane, ir.VectorType(int32, LANES)(None))
                builder.store(builder.call(multiply_add, [left, right, builder.load(total)]), total)
        for row, total in zip(outputs, sums):
            builder.store(builder.load(total), row, align=4)

    return types.void(c, c_rows, a, a_rows, a_steps, b, b_steps), generate


@njit(cache=True, nogil=True)
def _convolve_tile(
    out: np.ndarray, x: np.ndarray, weight: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray,
) -> None:  # fmt: skip
    offsets, inputs, outputs = weight.shape
    flat_out, flat_x, flat_weight = out.reshape(-1), x.reshape(-1), weight.reshape(-1)
    out_rows, x_rows = np.empty(ROWS, np.int64), np.empty(ROWS, np.int64)
    x_steps, weight_steps = np.empty(inputs, np.int64), np.empty(inputs, np.int64)
    for channel in range(inputs):
        x_steps[channel], weight_steps[channel] = channel, channel * outputs
    for offset in range(offsets):
        end = starts[offset + 1]
        for lane in range(0, outputs, LANES):
            panel = flat_weight[offset * inputs * outputs + lane :]
            for first in range(starts[offset], end, ROWS):
                for r in range(ROWS):
                    pair = min(first + r, end - 1)
                    out_rows[r], x_rows[r] = targets[pair] * outputs + lane, sources[pair] * inputs
                _block(flat_out, out_rows, flat_x, x_rows, x_steps, panel, weight_steps)


@njit(cache=True, nogil=True, parallel=True)
def convolve(
    out: np.ndarray, x: np.ndarray, weight: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray,
) -> None:  # fmt: skip
    """Adds x [V, in] times weight [K, in, out] to out [V', out], where LANES divides `out`."""
    offsets = len(weight)
    for tile in prange(len(starts) // offsets):
        _convolve_tile(out, x, weight, sources, targets, starts[tile * offsets :])


@njit(cache=True, nogil=True)
def _correlate_offset(
    out: np.ndarray, x: np.ndarray, grad: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, groups: range,
) -> None:  # fmt: skip
    inputs, outputs = out.shape
    flat_out, flat_x, flat_grad = out.reshape(-1), x.reshape(-1), grad.reshape(-1)
    out_rows, x_rows = np.empty(ROWS, np.int64), np.empty(ROWS, np.int64)
    for group in groups:
        start, count = starts[group], starts[group + 1] - starts[group]
        x_steps, grad_steps = np.empty(count, np.int64), np.empty(count, np.int64)
        for t in range(count):
            x_steps[t], grad_steps[t] = sources[start + t] * inputs, targets[start + t] * outputs
        for lane in range(0, outputs, LANES):
            panel = flat_grad[lane:]
            for first in range(0, inputs, ROWS):
                for r in range(ROWS):
                    x_rows[r] = min(first + r, inputs - 1)
                    out_rows[r] = x_rows[r] * outputs + lane
                _block(flat_out, out_rows, flat_x, x_rows, x_steps, panel, grad_steps)


@njit(cache=True, nogil=True, parallel=True)
def correlate(
    out: np.ndarray, x: np.ndarray, grad: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray,
) -> None:  # fmt: skip
    """Adds the weight's gradient to out [parts, K, in, out]; each part covers a run of tiles."""
    parts, offsets = out.shape[:2]
    tiles = len(starts) // offsets
    for index in prange(parts * offsets):
        part, offset = np.int64(index) // offsets, np.int64(index) % offsets
        first, last = part * tiles // parts, (part + 1) * tiles // parts
        groups = range(first * offsets + offset, last * offsets, offsets)
        _correlate_offset(out[part, offset], x, grad, sources, targets, starts, groups)
