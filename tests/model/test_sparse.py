"""Both sparse backends against dense convolution."""

import copy
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from superseg.model.backbones.res16unet import Res16UNet, Res16UNetSettings
from superseg.model.backbones.unet import UNet, UNetSettings
from superseg.model.layers.linear import Linear
from superseg.model.sparse import BatchNorm, make_grid
from superseg.model.sparse.cpu import bfloat16_products
from superseg.model.sparse.kernels import HAS_BFLOAT16
from superseg.model.sparse.spconv import uses_triton
from superseg.pipeline.errors import InputError
from superseg.pipeline.gpu.checks import check_backend


@st.composite
def cases(draw):
    """Sorted coordinates in a box, their features, and a number of output channels."""
    torch.manual_seed(draw(st.integers(0, 2**31)))
    shape = (draw(st.integers(1, 3)), *(draw(st.integers(1, 11)) for _ in range(3)))
    occupied = torch.rand(shape) < draw(st.sampled_from([0.02, 0.3, 1.0]))
    occupied[0, 0, 0, 0] = True
    coords, channels = occupied.nonzero().int(), st.sampled_from([1, 3, 8, 16, 32, 33, 70, 128, 160])
    return coords, torch.randn(len(coords), draw(channels), requires_grad=True), draw(channels)


def densify(coords, features, extent):
    volume = torch.zeros(3, extent, extent, extent, features.shape[1], dtype=torch.float64)
    return volume.index_put(tuple(coords.long().T), features.double()).permute(0, 4, 1, 2, 3)


def at(volume, coords):
    return volume.permute(0, 2, 3, 4, 1)[tuple(coords.long().T)].float()


def kernel(weight, size):
    return weight.double().unflatten(0, (size, size, size)).permute(4, 3, 0, 1, 2)


def assert_same_with_gradients(ours, dense, inputs):
    direction = torch.randn_like(dense)
    found, expected = ([y, *torch.autograd.grad(y, inputs, direction)] for y in (ours, dense))
    for a, b in zip(found, expected):
        assert (a - b).abs().max() <= 2e-5 * b.abs().max() + 1e-5


def check_submanifold(grid_of, case, size):
    coords, features, outputs = case
    weight = torch.randn(size**3, features.shape[1], outputs, requires_grad=True)
    dense = F.conv3d(densify(coords, features, 12), kernel(weight, size), padding=size // 2)
    assert_same_with_gradients(grid_of(coords).convolve(features, weight), at(dense, coords), [features, weight])


@pytest.mark.skipif(not HAS_BFLOAT16, reason="this processor has no bfloat16 dot product")
@given(case=cases(), size=st.sampled_from([1, 3]))
def test_bfloat16_products_are_exact_on_rounded_factors(case, size):
    coords, features, outputs = case
    features = features.detach().bfloat16().float().requires_grad_()
    weight = torch.randn(size**3, features.shape[1], outputs).bfloat16().float().requires_grad_()
    direction = torch.randn(len(coords), outputs).bfloat16().float()

    def both_passes(features):
        out = make_grid(coords).convolve(features, weight)
        return out, *torch.autograd.grad(out, (features, weight), direction)

    with bfloat16_products():
        rounded, nudged = both_passes(features), both_passes(features * 1.001)
    torch.testing.assert_close(rounded, both_passes(features), rtol=1e-4, atol=1e-3)
    # Only the wide convolutions round their factors.
    assert torch.equal(rounded[0], nudged[0]) == all(width >= 16 and width % 2 == 0 for width in weight.shape[1:])


@given(case=cases(), relu=st.booleans())
def test_a_folded_norm_and_residual_give_the_same(case, relu):
    coords, features, outputs = case
    grid, weight = make_grid(coords), torch.randn(27, features.shape[1], outputs) / 20
    norm, residual = BatchNorm(outputs, relu=relu).eval(), torch.randn(len(coords), outputs)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        tensor.data.uniform_(0.5, 2)
    with torch.no_grad():
        expected = norm.unfused(grid.convolve(features, weight) + residual)
        torch.testing.assert_close(grid.convolve(features, weight, residual, norm), expected, rtol=1e-4, atol=1e-4)


def check_down_and_up(grid_of, case):
    coords, features, outputs = case
    weight = torch.randn(8, features.shape[1], outputs, requires_grad=True)
    down, coarse = grid_of(coords).downsample(features, weight)
    assert torch.equal(coarse.coords.unique(dim=0), (coords // torch.tensor([1, 2, 2, 2])).unique(dim=0).int())
    dense = F.conv3d(densify(coords, features, 12), kernel(weight, 2), stride=2)
    assert_same_with_gradients(down, at(dense, coarse.coords), [features, weight])

    features = torch.randn(len(down), features.shape[1], requires_grad=True)
    dense = F.conv_transpose3d(densify(coarse.coords, features, 6), kernel(weight, 2).transpose(0, 1), stride=2)
    assert_same_with_gradients(coarse.upsample(features, weight), at(dense, coords), [features, weight])


@pytest.mark.parametrize("threads", [1, 2])
@given(case=cases(), size=st.sampled_from([1, 3, 3, 5]))
def test_submanifold_matches_dense(case, size, threads):
    torch.set_num_threads(threads)
    check_submanifold(make_grid, case, size)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("threads", [1, 2])
@given(case=cases())
def test_down_and_up_match_dense(case, threads):
    torch.set_num_threads(threads)
    check_down_and_up(make_grid, case)


def test_a_large_grid_is_right_and_the_same_on_any_number_of_threads():
    coords = (torch.rand(1, 30, 30, 30) < 0.6).nonzero().int()
    features, weight = torch.randn(len(coords), 5, requires_grad=True), torch.randn(27, 5, 7, requires_grad=True)
    results = []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        out = make_grid(coords).convolve(features, weight)
        results.append([out, *torch.autograd.grad(out.square().sum(), [features, weight], retain_graph=True)])
    assert all(map(torch.equal, *results))
    dense = F.conv3d(densify(coords, features, 30), kernel(weight, 3), padding=1)
    assert_same_with_gradients(out, at(dense, coords), [features, weight])


@given(rows=st.sampled_from([1, 5, 256, 700]), width=st.integers(1, 40), relu=st.booleans(), training=st.booleans())
def test_fused_batch_norm_matches_torch(rows, width, relu, training):
    torch.manual_seed(rows + width)
    fused, features = BatchNorm(width, relu=relu).train(training), (torch.randn(rows, width) + 20).requires_grad_()
    for tensor in (fused.weight, fused.bias, fused.running_mean):
        tensor.data.normal_()
    stock, direction = copy.deepcopy(fused), torch.randn(rows, width)
    results = [
        [out, norm.running_mean, norm.running_var, *torch.autograd.grad(out, [features, *norm.parameters()], direction)]
        for norm, out in ((fused, fused(features)), (stock, stock.unfused(features)))
    ]
    torch.testing.assert_close(*results, rtol=1e-4, atol=5e-4)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2,+fma"), ("x86-64", "+sse2")])
def test_processors_without_avx512(cpu, features, tmp_path):
    script = """
from superseg.model.sparse import kernels
from tests.model.test_sparse import *
assert kernels.LANES == 8
coords = (torch.rand(2, 11, 9, 10) < 0.4).nonzero().int()
case = coords, torch.randn(len(coords), 21, requires_grad=True), 37
with bfloat16_products():  # They stay in float32 here.
    check_submanifold(make_grid, case, 3)
    check_submanifold(make_grid, (coords, torch.randn(len(coords), 32, requires_grad=True), 32), 3)
check_down_and_up(make_grid, case)
"""
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[2], check=True)


@pytest.mark.parametrize(
    "rows", [[[0, 1, 0, 0], [0, 0, 0, 0]], [[0, 0, 0, 0]] * 2, [[0, -1, 0, 0]], [[0, 70000, 0, 0]]]
)
def test_bad_coordinates_are_refused(rows):
    with pytest.raises(ValueError, match="distinct, sorted"):
        make_grid(torch.tensor(rows, dtype=torch.int32))


def test_features_must_fit_the_grid():
    with pytest.raises(ValueError, match="do not fit"):
        make_grid(torch.zeros(1, 4, dtype=torch.int32)).convolve(torch.ones(2, 3), torch.ones(27, 3, 4))


@given(case=cases(), size=st.sampled_from([1, 3, 5]))
def test_spconv_adapter_matches_dense(spconv_grid, case, size):
    check_submanifold(spconv_grid, case, size)
    check_down_and_up(spconv_grid, case)


def test_spconv_drops_no_odd_slab(spconv_grid):
    coords = (torch.rand(2, 131, 5, 7) < 0.3).nonzero().int()
    network, features = UNet(UNetSettings(widths=(8, 8, 8, 8), blocks=1)).eval(), torch.randn(len(coords), 6)
    with torch.no_grad():
        torch.testing.assert_close(network(features, spconv_grid(coords)), network(features, make_grid(coords)))


def test_the_self_check_passes_a_right_backend_and_stops_a_wrong_one(spconv_grid):
    check_backend(torch.device("cpu"), spconv_grid)
    with pytest.raises(InputError, match="is wrong"):
        check_backend(torch.device("cpu"), lambda coords: spconv_grid(coords[:, [0, 2, 1, 3]]))


def test_the_cpu_build_of_spconv_is_never_the_gpu_library(monkeypatch):
    constants = pytest.importorskip("spconv.cppconstants")
    for cpu_only in (True, False):
        monkeypatch.setattr(constants, "CPU_ONLY_BUILD", cpu_only)
        assert uses_triton.__wrapped__() == cpu_only


def test_a_hall_in_slabs_gives_the_same_features(monkeypatch):
    coords = torch.nonzero(torch.rand(2, 70, 9, 9) < 0.4).int()
    widths = {"stem_width": 8, "down_widths": (8,) * 4, "up_widths": (8,) * 4, "down_blocks": (1,) * 4}
    network, features = Res16UNet(Res16UNetSettings(**widths), 3).eval(), torch.randn(len(coords), 3)
    with torch.no_grad():
        whole = network(features, make_grid(coords))
        monkeypatch.setattr("superseg.model.layers.memory.SLAB_VOXELS", 300)
        assert torch.equal(network(features, make_grid(coords)), whole)


@pytest.mark.parametrize("shape", [(5,), (3, 211)])
def test_our_linear_layer_is_torchs(shape, monkeypatch):
    monkeypatch.setattr(Linear, "min_products", 0)
    layer, x = Linear(24, 64), torch.randn(*shape, 24, requires_grad=True)
    outputs = layer(x), torch.nn.functional.linear(x, layer.weight, layer.bias)
    results = [(out, *torch.autograd.grad(out.relu().sum(), (x, layer.weight, layer.bias))) for out in outputs]
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)
