"""The graph of jobs. Equal jobs get equal ids, which is all the sharing there is."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from superseg.pipeline.jobs.code_digest import code_digest, kinds_in
from superseg.pipeline.jobs.store import Job, is_finished
from superseg.pipeline.plugins import plugins_of
from superseg.pipeline.stages import STAGES

from .code_changes import CodeChanges
from .history import History


class Graph:
    def __init__(self, store: Path, code_changes: CodeChanges | None = None) -> None:
        """Without `code_changes`, a change to the code simply repeats the trainings that it affects."""
        self.store, self.code_changes = store, code_changes
        self.jobs: dict[str, Job] = {}
        self.next_jobs: dict[str, list[str]] = {}  # by job: quick ones that its process goes on to run
        self.history = History(store)
        self._planned_as: dict[str, str] = {}  # by the id that the present code gives; a kept training has another

    def add(
        self,
        stage: str,
        label: str,
        settings: dict[str, Any],
        raw_path: Path | None = None,
        kinds: dict[str, str] | None = None,
        **inputs: Any,
    ) -> str:
        """The job runs the code of the kinds in its settings or of its `model`, unless its `kinds` are given."""
        paths = {"raw": str(raw_path)} if raw_path else {}
        values = to_jsonable_python(settings)
        if kinds is None:
            kinds = self.jobs[inputs["model"][0]].kinds if "model" in inputs else kinds_in(values)
        code = code_digest(stage, kinds)
        job = Job(stage, values, inputs, code, label, paths, kinds=kinds, plugins=plugins_of(kinds))
        present = job.id
        if present not in self._planned_as:
            self.history.plan(job, settings)
            if self.code_changes and STAGES[stage].trains and (earlier := self.history.by_earlier_code(job)):
                job = self.code_changes.decide(job, earlier)
            self._planned_as[present] = self.jobs.setdefault(job.id, job).id
        return self._planned_as[present]

    @property
    def kept(self) -> dict[str, str]:
        """The trainings of earlier code that stand, by the id that the present code would give."""
        return self.code_changes.kept if self.code_changes else {}

    def continues(self, job: str) -> str | None:
        """The stopped training whose saved state this one starts from. No row may still want that one."""
        stopped = self.history.stopped_twins(self.jobs[job])
        return next((twin for twin in stopped if twin not in self.jobs), None)

    def finished(self, job: str) -> bool:
        return is_finished(self.store / job)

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
