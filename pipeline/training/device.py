"""Picks the device to compute on. `python -m superseg.pipeline.training.device` checks a GPU and exits."""

import logging
import sys
from functools import cache

import torch

from ..errors import InputError
from ..gpu.checks import check_gpu
from ..gpu.tuning import load_tiles
from ..jobs.hardware import USE_THE_CPU, cpu_name, visible_gpus


@cache
def pick_device() -> torch.device:
    """A visible GPU is used or refused: on the CPU, its days of training would become months."""
    if not torch.cuda.is_available():
        if visible_gpus():
            raise InputError(f"A GPU is visible, but {_why_unusable()} {USE_THE_CPU}")
        return torch.device("cpu")
    device = torch.device("cuda")
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, and ours change at every step.
    check_gpu(device)
    load_tiles(device)
    return device


def _why_unusable() -> str:
    if not torch.version.cuda:
        return f"torch {torch.__version__} is built without CUDA. Install a CUDA build of torch."
    return (
        f"torch cannot use it. This build needs a driver for CUDA {torch.version.cuda}; `nvidia-smi` shows yours. "
        "Update the driver, or install for CUDA 12 from envs/cuda126.txt: see docs/gpus.md."
    )


def device_name(device: torch.device) -> str:
    threads = torch.get_num_threads()
    host = f"{threads} {'threads' if threads > 1 else 'thread'} of {cpu_name()}"
    return f"{torch.cuda.get_device_name(device)}, beside {host}" if device.type == "cuda" else host


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    try:
        print(f"Computing on {device_name(pick_device())}.")
    except InputError as error:
        sys.exit(str(error))
