"""Picks the device to compute on, and checks a GPU before trusting it."""

import copy
import logging
from collections.abc import Callable

import torch
from torch import Tensor

from superseg.model.settings import UNetSettings
from superseg.model.sparse import Grid, make_grid
from superseg.model.unet import UNet

from .errors import InputError
from .hardware import cpu_name, visible_gpus


def pick_device() -> torch.device:
    if not torch.cuda.is_available():
        if visible_gpus():
            logging.warning("A GPU is visible, but this build of torch cannot use it: running on the CPU.")
        return torch.device("cpu")
    device = torch.device("cuda")
    check_backend(device, make_grid)
    check_backend(device, make_grid, half=True)
    return device


def device_name(device: torch.device) -> str:
    host = f"{(threads := torch.get_num_threads())} thread{'s' * (threads > 1)} of {cpu_name()}"
    return f"{torch.cuda.get_device_name(device)}, beside {host}" if device.type == "cuda" else host


def check_backend(device: torch.device, grid_of: Callable[[Tensor], Grid], half: bool = False) -> None:
    """Compares a tiny U-Net's output and gradients with those of the CPU kernels."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        coords = torch.nonzero(torch.rand(2, 13, 12, 11) < 0.3).int()
        features, direction = torch.randn(len(coords), 6), torch.randn(len(coords), 32)
        network = UNet(UNetSettings(widths=(32, 64), blocks=1))

    def outputs(network: UNet, device: torch.device, grid: Grid, half: bool) -> list[Tensor]:
        with torch.autocast(device.type, torch.float16, enabled=half):
            result = network(features.to(device), grid).float()
        gradients = torch.autograd.grad(result, list(network.parameters()), direction.to(device))
        return [result.detach().cpu(), torch.cat([gradient.flatten() for gradient in gradients]).cpu()]

    found = outputs(copy.deepcopy(network).to(device), device, grid_of(coords.to(device)), half)
    expected = outputs(network, torch.device("cpu"), make_grid(coords), False)
    # Gradients get more room: a ReLU input that rounds across zero changes them by a step.
    limits = {"output": 0.02, "gradient": 0.15} if half else {"output": 0.002, "gradient": 0.05}
    for (name, limit), ours, reference in zip(limits.items(), found, expected):
        if not (error := (ours - reference).norm() / reference.norm()) <= limit:
            raise InputError(
                f"Sparse convolution on {device} is wrong: its {name} is {error:.1%} off the CPU's. "
                "Install another spconv build, or set CUDA_VISIBLE_DEVICES= to run on the CPU."
            )
