"""Runs a job and writes its record: `python -m superseg.pipeline.jobs.runner STORE LOG < JOBS_AS_JSON`.

Further jobs in the list are run too if they can be, which spares each the seconds that importing torch takes.
"""

import gc
import logging
import multiprocessing
import os
import platform
import resource
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import orjson
from filelock import FileLock
from pydantic import validate_call

from ..errors import InputError, Paused
from ..io.files import file_hash, write_json
from ..plugins import load_plugins
from ..stages import STAGES
from . import store
from .code_digest import code_digest, is_known
from .hardware import claim_gpu, cpu_name
from .store import Job, Work

LIBRARIES = ("numpy", "numba", "scipy", "pyarrow", "torch", "spconv", "spconv_triton", "torch_scatter")


def run_job(job: Job, root: Path) -> None:
    """Does nothing if the job has a record, so a finished job is never overwritten, even when forced."""
    work = Work(job, root)
    with FileLock(work.folder / store.LOCK):
        if store.is_finished(work.folder):
            return
        (work.folder / store.FAILURE).unlink(missing_ok=True)
        try:
            load_plugins(job.plugins)
            planned = job.code, job.notes.get("resumed_by")
            if not is_known(job.kinds) or code_digest(job.stage, job.kinds) not in planned:
                raise InputError("The code changed after this run was planned. Run the command again.")
            with FileLock(root / store.QUIET) if STAGES[job.stage].timed else nullcontext():
                if (work.folder / store.FREED).exists():
                    _restore(work)
                else:
                    _run_and_record(work)
        except Paused:
            raise
        except Exception:
            with suppress(OSError):
                (work.folder / store.FAILURE).write_text(traceback.format_exc())
            raise


def _run(work: Work) -> dict[str, float]:
    stage = import_module(f"superseg.pipeline.stages.{work.job.stage}")
    gc.freeze()  # Later collections skip the million objects that torch's import made.
    return validate_call(stage.run)(work, **work.job.settings)


def _restore(work: Work) -> None:
    """Makes freed files again. The record stays as it is, since later jobs hold its hash."""
    _run(work)
    names = store.read_record(work.folder)["outputs"]
    write_json(work.folder / store.RESTORED, {name: file_hash(work.folder / name) for name in names})
    (work.folder / store.FREED).unlink()


def _run_and_record(work: Work) -> None:
    started = {"version": store.RECORD_VERSION, "id": work.job.id, **asdict(work.job), "started": time.time()}
    del started["paths"], started["plugins"], started["watch"]  # A record may be published.
    write_json(work.folder / store.STARTED, started)
    inputs = {name: file_hash(work.store / name / store.RECORD) for ids in work.job.inputs.values() for name in ids}
    metrics = _run(work)

    for leftover in work.folder.glob(".*.partial"):
        leftover.unlink()
    bookkeeping = {store.STARTED, store.LOCK, store.DONE, store.RESUME, store.RESTORED}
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
            "cpu": cpu_name(),
            "threads": os.environ.get("OMP_NUM_THREADS"),
            "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "peak_memory_gb": peak_memory_gb(),
        },
        **work.facts,
    }
    write_json(work.folder / store.RECORD, record)
    (work.folder / store.DONE).touch()
    (work.folder / store.RESUME).unlink(missing_ok=True)
    (work.folder / store.STARTED).unlink()


def peak_memory_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main(root: Path, log: str) -> None:
    gc.set_threshold(50_000)  # Collecting more often than this takes a fifth of the time of torch's import.
    # Under another method, Numba's lock starts a helper process, which would report a leak at our quick exit.
    multiprocessing.set_start_method("fork")
    job, *next_jobs = (Job(**fields) for fields in orjson.loads(sys.stdin.buffer.read()))
    try:
        _log_as(job, log)
        needs_card = STAGES[job.stage].device and not store.is_finished(root / job.id)
        with claim_gpu(root / "locks") if needs_card else nullcontext():
            run_job(job, root)
            with suppress(Exception):  # Each has a turn of its own, which reports its errors.
                for other in next_jobs:
                    if all(store.is_finished(root / name) for ids in other.inputs.values() for name in ids):
                        _log_as(other, log)
                        run_job(other, root)
    except Exception as error:
        logging.error(error, exc_info=not isinstance(error, InputError | OSError))
        sys.exit(1)
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)  # Tearing torch down would take half a second.


def _log_as(job: Job, log: str) -> None:
    logging.raiseExceptions = False  # A log on a full disk
    prefix = f"[{job.stage} {job.label.replace('%', '%%')}]"
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: record.name != store.DETAIL.name)
    if sys.stderr.isatty():  # The line takes the place of the run's progress bar, which is then drawn under it.
        terminal.setFormatter(logging.Formatter(f"\r\x1b[K{prefix} %(message)s"))
    handlers: list[logging.Handler] = [terminal, logging.FileHandler(log, encoding="utf-8")]
    logging.basicConfig(level=logging.INFO, format=f"{prefix} %(message)s", handlers=handlers, force=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
