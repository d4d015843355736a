"""The graph of jobs. Equal jobs get equal ids, which is all the sharing there is."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from superseg.pipeline.jobs.code_digest import code_digest
from superseg.pipeline.jobs.store import RECORD, Job
from superseg.pipeline.stages import STAGES

from .code_changes import History


class Graph:
    def __init__(self, store: Path, guarded: bool = False, code_change: str | None = None) -> None:
        self.store, self.guarded, self.code_change = store, guarded, code_change
        self.jobs: dict[str, Job] = {}
        self.history = History(store)
        self.outdated: dict[str, dict[str, Any]] = {}  # by the id that was planned: the record of earlier code's run
        self.kept: set[str] = set()

    def add(self, stage: str, label: str, settings: dict[str, Any], raw_path: Path | None = None, **inputs: Any) -> str:
        paths = {"raw": str(raw_path)} if raw_path else {}
        values = to_jsonable_python(settings)
        job = Job(stage, values, inputs, code_digest(stage, values), label, paths)
        self.history.plan(job, settings)
        if self.guarded and STAGES[stage].trains and job.id not in self.jobs:
            job = self._after_code_change(job)
        return self.jobs.setdefault(job.id, job).id

    def _after_code_change(self, job: Job) -> Job:
        if not (earlier := self.history.by_earlier_code(job)):
            return job
        self.outdated[job.id] = earlier
        if self.code_change != "keep":
            return replace(job, notes={"retrains": earlier["id"]})
        self.kept.add(earlier["id"])
        parts = {name: earlier[name] for name in ("settings", "inputs", "code")}
        return replace(job, **parts, notes={"resumed_by": job.code})

    def finished(self, job: str) -> bool:
        return (self.store / job / RECORD).exists()

    def pending(self, jobs: list[str]) -> list[str]:
        """The unfinished ones of these jobs and of those that they wait for, each after its inputs."""
        found: dict[str, None] = {}

        def visit(job: str) -> None:
            if job not in found and not self.finished(job):
                for source in self.inputs(job):
                    visit(source)
                found[job] = None

        for job in jobs:
            visit(job)
        return list(found)

    def ancestors(self, jobs: list[str]) -> set[str]:
        """These jobs, and all that they are made from."""
        found = set(jobs)
        for job in reversed(self.jobs):  # Inputs were added first.
            if job in found:
                found.update(self.inputs(job))
        return found

    def inputs(self, job: str) -> Iterator[str]:
        """Those of a kept training may be earlier code's, which are finished and not planned."""
        return (name for names in self.jobs[job].inputs.values() for name in names if name in self.jobs)
