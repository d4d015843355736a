"""The CPU's multiply-accumulate loops.

Both passes are built from one block product whose sums stay in registers. It is written in LLVM's
portable vector types, which compile to AVX-512, AVX2, SSE or NEON. Each output number is summed
by one thread in a fixed order, so results do not depend on the number of threads.

In mixed precision, each factor is a uint32 that holds two bfloat16 numbers, and one instruction adds both products.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, prange, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, overload

from .rules import TILE

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# A block is ROWS rows of one to three vectors. Its sums fill at most three quarters of the registers.
# Wide blocks beat tall ones, since broadcasts compete with the multiplications.
ROWS = 4
LANES = 32 if "+avx512f" in _FEATURES else 8
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES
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
                _emit_block(
                    builder, a.dtype == types.uint32, count, arrays[4].nitems, *(array.data for array in arrays)
                )

    return types.void(vectors, c, c_rows, a, a_rows, a_steps, b, b_steps), generate


class _BFloat16(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _BFloat16)

    def __hash__(self) -> int:
        return hash("bfloat")


def _add_products(builder: Any, left: Any, right: Any, total: Any) -> Any:
    signature = ir.FunctionType(total.type, [total.type] * 3)
    fma = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{LANES}f32")
    return builder.call(fma, [left, right, total])


def _add_pairs(builder: Any, left: Any, right: Any, total: Any) -> Any:
    """The instruction takes one register, which is half of a vector."""
    floats, pairs = ir.VectorType(ir.FloatType(), 16), ir.VectorType(_BFloat16(), 32)
    signature = ir.FunctionType(floats, [floats, pairs, pairs])
    dot = cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.avx512bf16.dpbf16ps.512")

    def lanes(first: Any, second: Any, numbers: range) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(numbers))(list(numbers)))

    halves = []
    for numbers in (range(16), range(16, 32)):
        sums, *factors = (lanes(vector, vector, numbers) for vector in (total, left, right))
        halves.append(builder.call(dot, [sums, *(builder.bitcast(factor, pairs) for factor in factors)]))
    return lanes(halves[0], halves[1], range(32))


def _emit_block(builder: Any, paired: bool, vectors: int, steps: Any, *pointers: Any) -> None:
    c, c_rows, a, a_rows, a_steps, b, b_steps = pointers
    vector, int32 = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
    multiply_add = _add_pairs if paired else _add_products
    a, b = (builder.bitcast(pointer, ir.FloatType().as_pointer()) for pointer in (a, b))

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
                builder.store(multiply_add(builder, left, right, builder.load(total)), total)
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
    starts: np.ndarray, first_row: int, rows: int, initial: np.ndarray, finish: np.ndarray,
) -> None:  # fmt: skip
    (offsets, inputs, stride), outputs = weight.shape, out.shape[1]
    flat_out, flat_x, flat_weight = out.reshape(-1), x.reshape(-1), weight.reshape(-1)
    tile = out[first_row : first_row + rows]
    if len(initial):
        _copy(initial[first_row : first_row + rows].reshape(-1), tile.reshape(-1))
    else:
        tile.reshape(-1)[:] = 0  # Cleared here, it is then in cache.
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
    if len(finish):
        for row in range(len(tile)):
            for c in range(outputs):
                value = tile[row, c] * finish[0, c] + finish[1, c]
                tile[row, c] = finish[2, c] if value < finish[2, c] else value  # A NaN passes through.


@njit(cache=True, nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's own assignment of slices is several times slower."""
    for index in range(len(source)):
        target[index] = source[index]


@njit(cache=True, nogil=True, parallel=True)
def convolve(
    out: np.ndarray, x: np.ndarray, weight: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, runs: np.ndarray, initial: np.ndarray, finish: np.ndarray,
) -> None:  # fmt: skip
    """Writes x [V, in] times weight [K, in, at least out] to out [V', out], where LANES divides `out`.

    Unless they are empty, `initial` [V', out] is added, and `finish` [3, out] gives a scale, a shift and a floor.
    """
    offsets = len(weight)
    for run in prange(len(runs) - 1):
        for tile in range(runs[run], runs[run + 1]):
            _convolve_tile(
                out, x, weight, sources, targets, starts[tile * offsets :], tile * TILE, TILE, initial, finish
            )


def _factors(rows: np.ndarray, numbers: np.ndarray, scratch: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, int]:
    """Makes the [any] `numbers` of [V, C] `rows` the terms of a block: a flat array, and how many `steps` it filled.

    Rows of bfloat16 are paired up in `scratch`. Only compiled code calls this, and gets the form for its type.
    """
    raise NotImplementedError


@overload(_factors, jit_options={"nogil": True})
def _factors_by_type(rows: Any, numbers: Any, scratch: Any, steps: Any) -> Any:
    def in_place(rows: Any, numbers: Any, scratch: Any, steps: Any) -> Any:
        for t in range(len(numbers)):
            steps[t] = numbers[t] * rows.shape[1]
        return rows.reshape(-1), len(numbers)

    def paired(rows: Any, numbers: Any, scratch: Any, steps: Any) -> Any:
        width, count = rows.shape[1], (len(numbers) + 1) // 2
        for t in range(count):
            steps[t] = t * width
            first, second = np.uint64(numbers[2 * t]), np.uint64(numbers[min(2 * t + 1, len(numbers) - 1)])
            shifted = np.uint32(1 << 16 if 2 * t + 1 < len(numbers) else 0)  # An odd one out is paired with zero.
            for c in range(np.uint64(width)):
                scratch[np.uint64(t * width) + c] = np.uint32(rows[first, c] + shifted * rows[second, c])
        return scratch, count

    return in_place if rows.dtype == types.float32 else paired


@njit(cache=True, nogil=True)
def _aligned(size: int) -> np.ndarray:
    memory = np.empty(size + 16, np.uint32)
    return memory[(64 - memory.ctypes.data % 64) // 4 :]


@njit(cache=True, nogil=True)
def _correlate_tiles(
    out: np.ndarray, x: np.ndarray, grad: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    starts: np.ndarray, tiles: range, low: int, high: int,
) -> None:  # fmt: skip
    """Adds to rows `low` to `high` of out, seen as [K * in, out]."""
    inputs, outputs = out.shape[1:]
    flat_out = out.reshape(-1)
    out_rows, x_rows = np.empty(ROWS, np.int64), np.empty(ROWS, np.int64)
    x_steps, grad_steps = np.empty(TILE, np.int64), np.empty(TILE, np.int64)
    x_pairs, grad_pairs = _aligned(TILE // 2 * inputs), _aligned(TILE // 2 * outputs)
    for tile in tiles:
        for offset in range(low // inputs, -(-high // inputs)):
            top, bottom = max(low - offset * inputs, 0), min(high - offset * inputs, inputs)
            start, end = starts[tile * len(out) + offset], starts[tile * len(out) + offset + 1]
            flat_x, terms = _factors(x, sources[start:end], x_pairs, x_steps)
            flat_grad, terms = _factors(grad, targets[start:end], grad_pairs, grad_steps)
            lane = 0
            while lane < outputs:
                panel, vectors = flat_grad[lane:], _panel_vectors(outputs - lane)
                for first in range(top, bottom, ROWS):
                    for r in range(ROWS):
                        x_rows[r] = min(first + r, bottom - 1)
                        out_rows[r] = (offset * inputs + x_rows[r]) * outputs + lane
                    _block(vectors, flat_out, out_rows, flat_x, x_rows, x_steps[:terms], panel, grad_steps)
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


@njit(cache=True, nogil=True, parallel=True)
def lay_out(out: np.ndarray, weight: np.ndarray, paired: bool, transposed: bool, mirrored: bool) -> None:
    """Copies the bits of a [K, in, out] weight to the layout that `convolve` reads, and fills the rest with zeros."""
    for offset in prange(len(weight)):
        source = weight[len(weight) - 1 - np.int64(offset) if mirrored else np.int64(offset)]
        target, (rows, columns) = out[offset], source.shape
        target[:] = 0
        if not transposed:
            for row in range(rows // 2 if paired else rows):
                for c in range(columns):
                    target[row, c] = _pair(source[2 * row, c], source[2 * row + 1, c]) if paired else source[row, c]
            continue
        line = np.empty(columns, np.uint32)
        for row in range(rows):  # Converting a row first lets the compiler vectorise it.
            for c in range(columns // 2 if paired else columns):
                line[c] = _pair(source[row, 2 * c], source[row, 2 * c + 1]) if paired else source[row, c]
            for c in range(columns // 2 if paired else columns):
                target[c, row] = line[c]


@njit(cache=True, nogil=True, inline="always")
def _pair(low: int, high: int) -> np.uint32:
    """The bits of two float32 numbers as a pair of bfloat16, each rounded to the nearest even."""
    first = np.uint32(low + np.uint32(0x7FFF) + (low >> np.uint32(16) & np.uint32(1))) >> np.uint32(16)
    second = np.uint32(high + np.uint32(0x7FFF) + (high >> np.uint32(16) & np.uint32(1))) & np.uint32(0xFFFF0000)
    return np.uint32(first | second)
