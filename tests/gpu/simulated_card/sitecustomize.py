"""With this folder on PYTHONPATH, every Python process finds a simulated card when it imports torch.

It shows wrong devices, wrong types and wrong kernels. It cannot show memory limits, races, speed or compiler faults.
"""

import ctypes
import os
import subprocess
import sys
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

HERE = Path(__file__).parent


def build_shim(torch_folder):
    from importlib.metadata import version

    from filelock import FileLock

    source, built = HERE / "shim.cpp", HERE / "__pycache__" / f"shim-{version('torch')}.so"
    with FileLock(built.with_suffix(".lock")):
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            flags = f"-I{torch_folder}/include", f"-L{torch_folder}/lib", "-lc10", f"-Wl,-rpath,{torch_folder}/lib"
            subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", source, "-o", built, *flags], check=True)
    return built


class TorchLoader(SourceFileLoader):
    def exec_module(self, module):
        shim = ctypes.CDLL(build_shim(Path(self.path).parent), ctypes.RTLD_GLOBAL)
        super().exec_module(module)
        shim.register_device()
        os.environ["TRITON_INTERPRET"] = "1"
        import_module("simulated_torch").install()
        import_module("simulated_triton").install()


class TorchFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name)
        spec.loader = TorchLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, TorchFinder)
