"""The store of job outputs: a folder for each job, named by all that decides its result."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import orjson
from filelock import FileLock, Timeout

from ..errors import reading
from ..io.files import value_hash

RECORD_VERSION = 1
RECORD, STARTED, CURVE, FAILURE, LOCK = "record.json", "started.json", "curve.jsonl", "failure.txt", ".lock"
RESUME, ARCHIVE = "resume.pt", "archive"
DONE = "done"  # It outlasts a record that is deleted, which shows that the job is to be done again.
FREED, RESTORED = "freed", "restored.json"  # `superseg gc` took the files; the hashes of those that were made again
LATEST = "latest"  # an unfinished training's saved state, as a model's folder
DOWNLOADS_MEMO = "download-releases.json"
QUIET = "locks/quiet.lock"  # A timed job holds it, and tracking waits for it.
DETAIL = logging.getLogger("superseg.detail")  # for a job's log, and not for the terminal


@dataclass(frozen=True)
class Job:
    stage: str
    settings: dict[str, Any]  # the keyword arguments of the stage's `run`
    inputs: dict[str, list[str]]  # job ids, by role
    code: str
    # These do not change the result, so they are left out of the id.
    label: str = ""
    paths: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)  # by role, such as decoder: those that `code` covers
    plugins: list[str] = field(default_factory=list)  # the files that define some of those
    watch: dict[str, Any] = field(default_factory=dict)  # how a training is validated as it goes

    @cached_property
    def id(self) -> str:
        return f"{self.stage}/{value_hash([self.settings, self.inputs, self.code])}"


@dataclass
class Work:
    """What a running stage knows of its job."""

    job: Job
    store: Path
    facts: dict[str, Any] = field(default_factory=dict)  # for the record, besides the metrics
    elsewhere: Path | None = None  # An audit repeats a job without touching its folder.

    @property
    def folder(self) -> Path:
        return self.elsewhere or self.store / self.job.id

    def inputs(self, role: str) -> list[Path]:
        return [self.store / name for name in self.job.inputs.get(role, [])]

    def report(self, step: int, values: dict[str, float]) -> None:
        """Adds a point to the job's curve."""
        with suppress(OSError), (self.folder / CURVE).open("ab") as curve:  # A full disk must not stop a training.
            curve.write(orjson.dumps({"step": step, "time": time.time(), **values}) + b"\n")


def read_record(folder: Path, name: str = RECORD) -> dict[str, Any]:
    with reading(folder / name):
        record = orjson.loads((folder / name).read_bytes())
        if record["version"] != RECORD_VERSION:
            raise ValueError(f"a record of version {record['version']}, not {RECORD_VERSION}")
        return record


def is_finished(folder: Path) -> bool:
    """With its files at hand."""
    return (folder / RECORD).exists() and not (folder / FREED).exists()


def state_of(folder: Path) -> Literal["running", "failed", "paused", "pending"]:
    """Of a job that has no record."""
    if (folder / LOCK).exists():
        try:
            with FileLock(folder / LOCK, blocking=False):
                pass
        except Timeout:
            return "running"
    return "failed" if (folder / FAILURE).exists() else "paused" if (folder / RESUME).exists() else "pending"


def id_of(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}"


def job_of(record: dict[str, Any]) -> Job:
    return Job(*(record[name] for name in ("stage", "settings", "inputs", "code", "label")))


def lineage(store: Path, jobs: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The records of these jobs and of all before them, each after its inputs. Deleted jobs are left out."""
    records: dict[str, dict[str, Any]] = {}

    def visit(job: str) -> None:
        if job not in records and (store / job / RECORD).exists():
            record = read_record(store / job)
            for source in chain(*record["inputs"].values()):
                visit(source)
            records[job] = record

    for job in jobs:
        visit(job)
    return records


def records_behind(store: Path, score: str) -> list[dict[str, Any]]:
    """A score's, from its model's to its own. Those that were deleted are left out."""
    records, jobs = [], [score]
    while jobs and (store / jobs[0] / RECORD).exists():
        records.append(record := read_record(store / jobs[0]))
        jobs = record["inputs"].get("predictions") or record["inputs"].get("model", [])
    return records[::-1]


def read_curve(folder: Path) -> list[dict[str, float]]:
    lines = (folder / CURVE).read_bytes().split(b"\n")[:-1] if (folder / CURVE).exists() else []
    return [orjson.loads(line[line.rindex(b"{") :]) for line in lines]  # A killed job may have left half a line.


def seconds_spent(store: Path, record: dict[str, Any]) -> float:
    """A training counts its own time, since it may have been resumed or be unfinished."""
    counted = max((point.get("seconds", 0) for point in read_curve(store / record["id"])), default=0)
    return max(counted, record.get("finished", record["started"]) - record["started"])
