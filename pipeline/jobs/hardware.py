"""Finds the machine's GPUs and shares them among jobs, without importing torch."""

import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..io.files import value_hash

USE_THE_CPU = "To run on the CPU instead, set CUDA_VISIBLE_DEVICES to an empty value."


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return named[1] if named else platform.machine()


def visible_gpus() -> list[str]:
    """Values for CUDA_VISIBLE_DEVICES, one a card."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in dict.fromkeys(visible.replace(" ", "").split(",")) if name not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    if "version mismatch" in query.stdout:  # The card is there, and neither nvidia-smi nor torch can see it.
        raise InputError(f"The NVIDIA driver was updated but not loaded: restart the machine. {USE_THE_CPU}")
    return query.stdout.split() if query.returncode == 0 else []


@contextmanager
def claim_gpu(locks: Path) -> Iterator[None]:
    """Waits for a card that no other job holds, and hides the others. Snakemake only counts cards."""
    gpus = visible_gpus()
    if "SLURM_JOB_ID" in os.environ and len(gpus) == 1:  # The card is this job's own, though each may call its card 0.
        gpus = []
    while gpus:
        for gpu in gpus:
            lock = FileLock(locks / f"gpu-{value_hash([platform.node(), gpu])}.lock")
            with suppress(Timeout):
                lock.acquire(blocking=False)
            if lock.is_locked:
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                try:
                    yield
                finally:
                    lock.release()
                return
        time.sleep(1)
    yield
