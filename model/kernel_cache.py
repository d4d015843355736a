"""Numba and Triton need a folder for what they compile, and fail without one."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def find_kernel_cache() -> None:
    """If the home is read-only, a private folder serves for this process and its children.

    A shared one would not do: Numba runs the code that it finds there.
    """
    if os.access(Path(os.path.expanduser("~")), os.W_OK):  # noqa: PTH111  # `Path.home` raises for a user without one.
        return
    needed = (
        ["TRITON_CACHE_DIR"] if os.access(Path(__file__).parent, os.W_OK) else ["TRITON_CACHE_DIR", "NUMBA_CACHE_DIR"]
    )
    if missing := [name for name in needed if not os.environ.get(name)]:
        folder = tempfile.mkdtemp(prefix="superseg-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ.update(dict.fromkeys(missing, folder))
        if "numba" in sys.modules:
            sys.modules["numba"].config.reload_config()
