"""Checks that a GPU has what it needs, and that it computes what the CPU does."""

import copy
import logging
import os
import platform
import shutil
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor

from superseg.model.backbones.unet import UNet, UNetSettings
from superseg.model.sparse import Grid, make_grid, spconv, tiles

from ..errors import InputError
from ..io.files import file_hash, write_json
from ..jobs.hardware import USE_THE_CPU
from .cache import cache_file


def check_gpu(device: torch.device) -> None:
    """The comparison with the CPU runs once for a machine and its libraries."""
    if spconv.uses_triton():
        check_compiler()
    adapter = (file_hash(Path(str(module.__file__))) for module in (spconv, tiles))
    if (passed := cache_file("checked", device, platform.node(), *adapter)).exists():
        return
    name = torch.cuda.get_device_name(device)
    logging.warning(f"Checking {name} against the CPU. This is done once on a machine, and takes up to a minute.")
    try:
        errors = {"float32": check_backend(device, make_grid), "float16": check_backend(device, make_grid, half=True)}
    except (RuntimeError, ImportError) as error:
        raise InputError(
            f"Sparse convolution does not run on {name}: {str(error).strip().splitlines()[0]}\n"
            f"An older card needs envs/cuda126.txt: see docs/gpus.md. {USE_THE_CPU}"
        ) from error
    with suppress(OSError):  # With a read-only home, the check is repeated.
        write_json(passed, errors)


def check_compiler() -> None:
    """Triton builds a small C program to launch its kernels."""
    compilers = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    needs = {
        f"a C compiler ({' or '.join(compilers)})": any(map(shutil.which, compilers)),
        "Python's headers (Python.h)": Path(sysconfig.get_path("include", "posix_prefix"), "Python.h").exists(),
    }
    if missing := [name for name, found in needs.items() if not found]:
        raise InputError(
            f"The GPU's kernels need {' and '.join(missing)}. On Debian or Ubuntu, install them with "
            f"`apt install gcc python{sysconfig.get_python_version()}-dev`. {USE_THE_CPU}"
        )


def check_backend(device: torch.device, grid_of: Callable[[Tensor], Grid], half: bool = False) -> dict[str, float]:
    """Compares a tiny U-Net's output and gradients with those of the CPU kernels. Returns their relative errors."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        coords = torch.nonzero(torch.rand(2, 13, 12, 11) < 0.3).int()
        features, direction = torch.randn(len(coords), 32), torch.randn(len(coords), 32)
        network = UNet(UNetSettings(widths=(32, 32), blocks=1), inputs=32)  # One width needs the fewest kernels.

    @torch.enable_grad()
    def outputs(network: UNet, device: torch.device, grid: Grid, half: bool) -> list[Tensor]:
        with torch.autocast(device.type, torch.float16, enabled=half):
            result = network(features.to(device), grid).float()
        gradients = torch.autograd.grad(result, list(network.parameters()), direction.to(device))
        return [result.detach().cpu(), torch.cat([gradient.flatten() for gradient in gradients]).cpu()]

    found = outputs(copy.deepcopy(network).to(device), device, grid_of(coords.to(device)), half)
    expected = outputs(network, torch.device("cpu"), make_grid(coords), False)
    # Gradients get more room: a ReLU input that rounds across zero changes them by a step.
    limits = {"output": 0.02, "gradient": 0.15} if half else {"output": 0.002, "gradient": 0.05}
    errors = {}
    for (name, limit), ours, reference in zip(limits.items(), found, expected):
        errors[name] = float((ours - reference).norm() / reference.norm())
        if not errors[name] <= limit:
            raise InputError(
                f"Sparse convolution on {device} is wrong: its {name} is {errors[name]:.1%} off the CPU's. "
                f"Install another spconv build. {USE_THE_CPU}"
            )
    return errors
