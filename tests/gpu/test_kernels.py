"""The convolution library's kernels against ours, the choice of tiles, and the checks before any work."""

import logging
import sys

import pytest
import torch

from superseg.model.sparse import make_grid, tiles
from superseg.pipeline.errors import InputError
from superseg.pipeline.gpu import checks
from superseg.pipeline.gpu.tuning import load_tiles, searching_tiles

from .conftest import SIMULATED, only_triton
from .counting import kernel_variants

HALL = torch.tensor([0, 1501, 1400, 900], dtype=torch.int32)  # So far out, the library turns to 64-bit keys.


def convolved(device, coords, offsets, half=False, grad=True):
    """The output and gradients of layers with these numbers of `offsets`. Those with 8 go down, and then up again."""
    random = torch.Generator().manual_seed(0)
    leaves = [torch.randn(len(coords), 6, generator=random)]
    leaves += [torch.randn(k, 32 if n else 6, 32, generator=random) / (8 * k) ** 0.5 for n, k in enumerate(offsets)]
    features, *weights = leaves = [leaf.to(device).requires_grad_(grad) for leaf in leaves]
    fine = grid = make_grid(coords.to(device))
    with torch.autocast("cuda", torch.float16, enabled=half), torch.set_grad_enabled(grad):
        for weight in weights:
            if len(weight) != 8:
                features = grid.convolve(features, weight)
            elif grid is fine:
                features, grid = grid.downsample(features, weight)
            else:
                features = grid.upsample(features, weight)
    direction = torch.randn(features.shape, generator=random).to(device)
    gradients = torch.autograd.grad(features.float(), leaves, direction) if grad else ()
    return [tensor.detach().float().cpu() for tensor in (features, *gradients)]


def worst_error(found, expected):
    return max(float((ours - theirs).norm() / theirs.norm()) for ours, theirs in zip(found, expected, strict=True))


@pytest.fixture
def coords():
    return (torch.rand(2, 7, 6, 5) < 0.3).nonzero().int()


@pytest.mark.parametrize(("half", "grad"), [(False, True), (True, True), (False, False)])
@pytest.mark.parametrize(
    ("offsets", "shift"), [((1, 1), 0), ((27, 27), 0), ((125, 27), 0), ((8, 27, 8), 0), ((8, 27, 8), HALL)], ids=str
)
def test_the_librarys_kernels_agree_with_ours(offsets, shift, half, grad, coords, device, monkeypatch):
    if SIMULATED:
        monkeypatch.setattr(sys.modules["simulated_triton"], "interpret_all", True)
    found, expected = convolved(device, coords + shift, offsets, half, grad), convolved("cpu", coords + shift, offsets)
    assert worst_error(found, expected[: len(found)]) < (2e-3 if half else 1e-5)


def test_a_tensor_on_the_wrong_device_is_an_error(coords, device):
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(3, device=device) + torch.ones(3)
    with pytest.raises((ValueError, RuntimeError, AssertionError)):
        make_grid(coords.to(device)).convolve(torch.ones(len(coords), 32), torch.ones(27, 32, 32, device=device))


@only_triton
def test_another_number_of_voxels_compiles_nothing_new(device):
    cube = torch.ones(1, 6, 6, 6).nonzero().int()
    with kernel_variants() as variants:
        convolved(device, cube[:101], (8, 27, 8))
        first = len(variants)
        for count in (1, 16, 128):
            convolved(device, cube[:count], (8, 27, 8))
    assert len(variants) == first < 20


@only_triton
def test_tiles_are_searched_once_and_change_no_result(coords, device, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tiles, "best", {})
    usual = convolved(device, coords, (27,), half=True)
    assert not tiles.best
    with searching_tiles(device):
        searched = convolved(device, coords, (27,), half=True)
    assert len(tiles.best) == caplog.text.count("Searching") == 3 and worst_error(searched, usual) < 1e-3

    found = dict(tiles.best)
    tiles.best.clear()
    load_tiles(device)
    assert tiles.best == found
    with searching_tiles(device):
        convolved(device, coords, (27,), half=True)
    assert caplog.text.count("Searching") == 3


def test_the_self_check_runs_once_for_a_machine_and_its_libraries(device, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    caplog.set_level(logging.WARNING)
    checks.check_gpu(device)
    checks.check_gpu(device)
    assert caplog.text.count("against the CPU") == 1

    def no_kernel_image(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand advice on debugging")

    monkeypatch.setattr(checks, "check_backend", no_kernel_image)
    monkeypatch.setattr(torch, "__version__", "another")
    for _ in range(2):  # A failure is not remembered as a pass.
        with pytest.raises(InputError, match=r"no kernel image is available\n.*cuda126"):
            checks.check_gpu(device)


@only_triton
def test_a_missing_compiler_or_header_is_named(device, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(InputError, match=r"need a C compiler \(no-such-compiler\)\."):
        checks.check_gpu(device)
    monkeypatch.delenv("CC")
    monkeypatch.setattr("sysconfig.get_path", lambda *_: "no-such-folder")
    with pytest.raises(InputError, match=r"need Python's headers"):
        checks.check_gpu(device)


def test_attention_does_not_use_cudnn(device):
    assert not torch.backends.cuda.cudnn_sdp_enabled()
