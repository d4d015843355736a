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
# A block is ROWS rows of one to three vectors. Its sums fill at most three quarters of the registers.
# Wide blocks beat tall ones, since broadcasts compete with the multiplications.
ROWS = 4
LANES = 32 if "+avx512f" in _FEATURES else 8
SHARES = 4  # of a weight's gradient. A thread adds a tile to a whole share while the tile is in cache.


@intrinsic
def _block(
    _: Any, vectors: Any, c: Any, c_rows: Any, a: Any, a_rows: Any, a_steps: Any, b: Any, b_steps: Any
) -> tuple[Any, Any]:
    """c[c_rows[r] + j] += Σ_t a[a_rows[r] + a_steps[t]] * b[b_steps[t] + j], for r < ROWS, j < vectors * LANES.

    The arrays are flat. A row may be repeated; it is still added only once.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [context.make_array(kind)(context, builder, v) for kind, v in zip(signature.args[1:], values[1:])]
        for count in (1, 2, 3):
            with builder.if_then(builder.icmp_signed("==", values[0], values[0].type(count))):
                _emit_block(builder, count, arrays[4].nitems, *(array.data for array in arrays))

    return types.void(vectors, c, c_rows, a, a_rows, a_steps, b, b_steps), generate


def _emit_block(builder: Any, vectors: int, steps: Any, *pointers: Any) -> None:
    c, c_rows, a, a_rows, a_steps, b, b_steps = pointers
    vector, int32 = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
    fma_type = ir.FunctionType(vector, [vector] * 3)
    fma = cgutils.get_or_insert_function(builder.module, fma_type, f"llvm.fmuladd.v{LANES}f32")

    byte = ir.IntType(8).as_pointer()
    prefetch_type = ir.FunctionType(ir.VoidType(), [byte, int32, int32, int32])
    prefetch = cgutils.get_or_insert_function(builder.module, prefetch_type, "llvm.prefetch.p0")

    def shifted(base: Any, offsets: Any, index: Any) -> Any:
        return builder.gep(base, [builder.load(builder.gep(offsets, [index]))])

    def row_of_vectors(start: Any) -> list[Any]:
        return [builder.gep(builder.bitcast(start, vector.as_pointer()), [int32(j)]) for j in range(vectors)]

    inputs = [shifted(a, a_rows, int32(r)) for r in range(ROWS)]
    sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in range(vectors)] for _ in inputs]
    with cgutils.for_range(builder, steps) as loop:
        rights = [builder.load(place, align=4) for place in row_of_vectors(shifted(b, b_steps, loop.index))]
        # Rows come in rising order, so the next blocks' probably lie just past this one's last.
        ahead = builder.gep(inputs[-1], [builder.add(steps, builder.mul(loop.index, loop.index.type(3 * ROWS)))])
        builder.call(prefetch, [builder.bitcast(ahead, byte), int32(0), int32(3), int32(1)])
        for row, totals in zip(inputs, sums):
            scalar = builder.load(shifted(row, a_steps, loop.index))
            lane = builder.insert_element(vector(ir.Undefined), scalar, int32(0))
            left = builder.shuffle_vector(lane, lane, ir.VectorType(int32, LANES)(None))
            for right, total in zip(rights, totals):
                builder.store(builder.call(fma, [left, right, builder.load(total)]), total)
    # Every output is read before any is written, which is what makes a repeated row harmless.
    places = [place for r in range(ROWS) for place in row_of_vectors(shifted(c, c_rows, int32(r)))]
    totals = [builder.load(total) for row in sums for total in row]
    results = [builder.fadd(builder.load(place, align=4), total) for place, total in zip(places, totals)]
    for place, result in zip(places, results):
        builder.store(result, place, align=4)


@njit(cache=True, nogil=True, inline="always")
def _panel_vectors(columns_left: int) -> int:
    """Three where possible, but never leaving a single one for last."""
    return 2 if columns_left == 4 * LANES else min(3, columns_left // LANES)


@njit(cache=True, nogil=True)
def _convolve_tile(
    out: np.ndarray, x: np.ndarray, weight: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, first_row: int, rows: int,
) -> None:  # fmt: skip
    (offsets, inputs, stride), outputs = weight.shape, out.shape[1]
    flat_out, flat_x, flat_weight = out.reshape(-1), x.reshape(-1), weight.reshape(-1)
    flat_out[first_row * outputs : (first_row + rows) * outputs] = 0  # Cleared here, it is then in cache.
    out_rows, x_rows = np.empty(ROWS, np.int64), np.empty(ROWS, np.int64)
    x_steps, weight_steps = np.empty(inputs, np.int64), np.empty(inputs, np.int64)
    for channel in range(inputs):
        x_steps[channel], weight_steps[channel] = channel, channel * stride
    for offset in range(offsets):
        lane, end = 0, starts[offset + 1]
        while lane < outputs:
            panel, vectors = flat_weight[offset * inputs * stride + lane :], _panel_vectors(outputs - lane)
            for first in range(starts[offset], end, ROWS):
                for r in range(ROWS):
                    pair = min(first + r, end - 1)
                    out_rows[r], x_rows[r] = targets[pair] * outputs + lane, sources[pair] * inputs
                _block(vectors, flat_out, out_rows, flat_x, x_rows, x_steps, panel, weight_steps)
            lane += vectors * LANES


@njit(cache=True, nogil=True, parallel=True)
def convolve(
    out: np.ndarray, x: np.ndarray, weight: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, tile_rows: int, runs: np.ndarray,
) -> None:  # fmt: skip
    """Writes x [V, in] times weight [K, in, at least out] to out [V', out], where LANES divides `out`."""
    offsets = len(weight)
    for run in prange(len(runs) - 1):
        for tile in range(runs[run], runs[run + 1]):
            _convolve_tile(out, x, weight, sources, targets, starts[tile * offsets :], tile * tile_rows, tile_rows)


@njit(cache=True, nogil=True)
def _correlate_tiles(
    out: np.ndarray, x: np.ndarray, grad: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, tiles: range, low: int, high: int,
) -> None:  # fmt: skip
    """Adds to rows `low` to `high` of out, seen as [K * in, out]."""
    inputs, outputs = out.shape[1:]
    flat_out, flat_x, flat_grad = out.reshape(-1), x.reshape(-1), grad.reshape(-1)
    out_rows, x_rows = np.empty(ROWS, np.int64), np.empty(ROWS, np.int64)
    for tile in tiles:
        for offset in range(low // inputs, -(-high // inputs)):
            top, bottom = max(low - offset * inputs, 0), min(high - offset * inputs, inputs)
            start, end = starts[tile * len(out) + offset], starts[tile * len(out) + offset + 1]
            x_steps, grad_steps = np.empty(end - start, np.int64), np.empty(end - start, np.int64)
            for t in range(end - start):
                x_steps[t], grad_steps[t] = sources[start + t] * inputs, targets[start + t] * outputs
            lane = 0
            while lane < outputs:
                panel, vectors = flat_grad[lane:], _panel_vectors(outputs - lane)
                for first in range(top, bottom, ROWS):
                    for r in range(ROWS):
                        x_rows[r] = min(first + r, bottom - 1)
                        out_rows[r] = (offset * inputs + x_rows[r]) * outputs + lane
                    _block(vectors, flat_out, out_rows, flat_x, x_rows, x_steps, panel, grad_steps)
                lane += vectors * LANES


@njit(cache=True, nogil=True, parallel=True)
def correlate(
    out: np.ndarray, x: np.ndarray, grad: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray,
) -> None:  # fmt: skip
    """Adds the weight's gradient to out [parts, K, in, out]; each part covers a run of tiles."""
    parts, offsets, inputs = out.shape[:3]
    tiles, rows = (len(starts) - 1) // offsets, offsets * inputs
    for index in prange(parts * SHARES):
        part, share = np.int64(index) // SHARES, np.int64(index) % SHARES
        own_tiles = range(part * tiles // parts, (part + 1) * tiles // parts)
        low, high = share * rows // SHARES, (share + 1) * rows // SHARES
        _correlate_tiles(out[part], x, grad, sources, targets, starts, own_tiles, low, high)
