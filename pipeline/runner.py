"""Runs one job and writes its record: `python -m superseg.pipeline.runner STORE LOG < JOB_AS_JSON`."""

import gc
import logging
import os
import platform
import resource
import sys
import time
import traceback
from contextlib import nullcontext
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import orjson
from filelock import FileLock
from pydantic import validate_call

from . import store
from .errors import InputError
from .files import file_hash, write_json
from .hardware import claim_gpu
from .store import Job, Work

LIBRARIES = ("numpy", "numba", "scipy", "pyarrow", "torch", "spconv", "spconv_triton", "torch_scatter")


def run_job(job: Job, root: Path) -> None:
    """Does nothing if the job has a record, so a finished job is never overwritten, even when forced."""
    work = Work(job, root)
    with FileLock(work.folder / store.LOCK):
        if (work.folder / store.RECORD).exists():
            return
        (work.folder / store.FAILURE).unlink(missing_ok=True)
        try:
            with claim_gpu(root / "locks") if job.stage in store.DEVICE_STAGES else nullcontext():
                _run_and_record(work)
        except Exception:
            (work.folder / store.FAILURE).write_text(traceback.format_exc())
            raise


def _run_and_record(work: Work) -> None:
    started = {"version": store.RECORD_VERSION, "id": work.job.id, **asdict(work.job), "started": time.time()}
    write_json(work.folder / store.STARTED, started)
    inputs = {name: file_hash(work.store / name / store.RECORD) for ids in work.job.inputs.values() for name in ids}
    stage = import_module(f"superseg.pipeline.stages.{work.job.stage}")
    gc.freeze()  # Later collections skip the million objects that torch's import made.
    metrics = validate_call(stage.run)(work, **work.job.settings)

    for leftover in work.folder.glob(".*.partial"):
        leftover.unlink()
    bookkeeping = {store.STARTED, store.LOCK, store.LOG, store.DONE, store.RESUME}
    files = sorted(path for path in work.folder.rglob("*") if path.is_file() and path.name not in bookkeeping)
    record = started | {
        "finished": time.time(),
        "metrics": metrics,
        "input_records": inputs,
        "outputs": {path.relative_to(work.folder).as_posix(): file_hash(path) for path in files},
        "libraries": {"python": platform.python_version()}
        | {name: str(getattr(sys.modules[name], "__version__", "")) for name in LIBRARIES if name in sys.modules},
        "machine": {
            "system": platform.platform(),
            "threads": os.environ.get("OMP_NUM_THREADS"),
            "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "peak_memory_gb": peak_memory_gb(),
        },
        **work.facts,
    }
    write_json(work.folder / store.RECORD, record)
    (work.folder / store.RESUME).unlink(missing_ok=True)
    (work.folder / store.STARTED).unlink()


def peak_memory_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main(root: str, log: str) -> None:
    job = Job(**orjson.loads(sys.stdin.buffer.read()))
    logging.basicConfig(
        level=logging.INFO,
        format=f"[{job.stage} {job.label.replace('%', '%%')}] %(message)s",
        handlers=[logging.StreamHandler(), logging.FileHandler(log, encoding="utf-8")],
    )
    try:
        run_job(job, Path(root))
    except Exception as error:
        logging.error(error, exc_info=not isinstance(error, InputError))
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
