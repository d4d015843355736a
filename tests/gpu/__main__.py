"""`python -m tests.gpu [PYTEST ARGUMENTS]`: the GPU tests, on a card if there is one and else on a simulated one."""

import os
import sys
from pathlib import Path

from superseg.pipeline.jobs.hardware import visible_gpus

HERE = Path(__file__).parent

if not visible_gpus():
    print("No GPU is visible, so these tests run on a simulated card.", flush=True)
    paths = filter(None, [str(HERE / "simulated_card"), os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), CUDA_VISIBLE_DEVICES="0")
os.execv(sys.executable, [sys.executable, "-m", "pytest", "--numprocesses", "2", *(sys.argv[1:] or [HERE])])
