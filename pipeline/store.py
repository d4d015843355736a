"""The store of job outputs: a folder for each job, named by all that decides its result."""

import logging
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from .errors import reading
from .files import value_hash

RECORD_VERSION = 1
RECORD, STARTED, CURVE, FAILURE, LOCK = "record.json", "started.json", "curve.jsonl", "failure.txt", ".lock"
RESUME = "resume.pt"
DONE, LOG = "done", "log.txt"  # All that Snakemake knows of, and so all that it can delete.
DEVICE_STAGES = ("trial", "pretrain", "encode", "train", "predict", "layer_cost")


@dataclass(frozen=True)
class Job:
    stage: str
    settings: dict[str, Any]  # the keyword arguments of the stage's `run`
    inputs: dict[str, list[str]]  # job ids, by role
    code: str
    # These do not change the result, so they are left out of the id.
    label: str = ""
    paths: dict[str, str] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        return f"{self.stage}/{value_hash([self.settings, self.inputs, self.code])}"


@dataclass
class Work:
    """What a running stage knows of its job."""

    job: Job
    store: Path
    facts: dict[str, Any] = field(default_factory=dict)  # for the record, besides the metrics

    @property
    def folder(self) -> Path:
        return self.store / self.job.id

    def inputs(self, role: str) -> list[Path]:
        return [self.store / name for name in self.job.inputs.get(role, [])]

    def report(self, step: int, values: dict[str, float], progress: str) -> None:
        logging.info(progress)
        with (self.folder / CURVE).open("ab") as curve:
            curve.write(orjson.dumps({"step": step, "time": time.time(), **values}) + b"\n")


def read_record(folder: Path) -> dict[str, Any]:
    with reading(folder / RECORD):
        record = orjson.loads((folder / RECORD).read_bytes())
        if record["version"] != RECORD_VERSION:
            raise ValueError(f"a record of version {record['version']}, not {RECORD_VERSION}")
        return record
