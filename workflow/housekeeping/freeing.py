"""Frees what can be made again cheaply. A training goes only if it is named."""

import shutil
from collections import Counter
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from superseg.pipeline.errors import InputError
from superseg.pipeline.jobs.published import read_stamp, stamps_in
from superseg.pipeline.jobs.store import DONE, FREED, RECORD, STARTED, id_of, is_finished, lineage, read_record
from superseg.pipeline.stages import STAGES

from ..planner.plan import Plan
from ..runtime.outdated import withdraw_outdated
from ..runtime.repair import repair
from .listing import size_of


class Freeing:
    def __init__(self, plan: Plan, names: list[str]) -> None:
        """`names` are trainings' folders, or patterns for their names."""
        self.plan, self.store = plan, plan.store
        self.trainings = {job: label for name in names for job, label in self._named(name).items()}
        unfinished = (read_record(path.parent, STARTED) for path in self.store.glob(f"*/*/{STARTED}"))
        needed = {
            job for own in unfinished if own["id"] not in self.trainings for job in chain(*own["inputs"].values())
        }
        finished = (path.parent for path in self.store.glob(f"*/*/{RECORD}") if is_finished(path.parent))
        shown = self._behind_published_files()
        self.freed = [folder for folder in finished if id_of(folder) not in needed and self._is_cheap(folder, shown)]

    def text(self) -> str:
        sizes, counts = Counter[str](), Counter(folder.parent.name for folder in self.freed)
        for folder in self.freed:
            sizes[folder.parent.name] += size_of(folder)
        lines = [
            f"{sizes[stage] / 1e6:>9,.0f} MB  the files of {count} {stage} jobs" for stage, count in counts.items()
        ]
        for job, label in self.trainings.items():
            lines.append(f"{size_of(self.store / job) / 1e6:>9,.0f} MB  the training {label} ({job}), and its scores")
        return "\n".join(["This would free:", *lines]) if lines else "There is nothing to free."

    def free(self) -> list[str]:
        """Returns what the user should be told. A freed job keeps its record, so the audit can still follow it."""
        for folder in self.freed:
            (folder / FREED).touch()
            for name in {Path(name).parts[0] for name in read_record(folder)["outputs"]}:
                _remove(folder / name)
        if not self.trainings:
            return []
        for job in self.trainings:
            (self.store / job / DONE).touch()  # Without a record, this has what was made from it done again.
            for path in sorted((self.store / job).iterdir(), key=lambda path: path.name != RECORD):
                if path.name != DONE:
                    _remove(path)
        repair(self.store)
        return withdraw_outdated(self.plan, [])

    def _is_cheap(self, folder: Path, shown: set[str]) -> bool:
        job, stage = id_of(folder), folder.parent.name
        planned = job in self.plan.graph.jobs
        if stage == "unpack":  # Its archive may be gone, unless the configuration has it.
            return planned
        if (
            stage == "prepare"
        ):  # The audit reads those that are behind a table. Only generated rooms are surely at hand.
            generated = any(name.startswith("generate/") for name in read_record(folder)["inputs"]["raw"])
            return generated and not planned and job not in shown
        return STAGES[stage].disposable

    def _behind_published_files(self) -> set[str]:
        stamps = (stamp for folder in self.plan.results.glob("*/") for stamp in stamps_in(folder))
        jobs = {source.rpartition("/")[0] for stamp in stamps for source in read_stamp(stamp).values()}
        return set(lineage(self.store, jobs))

    def _named(self, name: str) -> dict[str, str]:
        stages = (stage for stage in STAGES if STAGES[stage].trains)
        labels = {job: own["label"] for stage in stages for job, own in self.plan.graph.history.records(stage).items()}
        if (job := id_of(Path(name))) in labels:
            return {job: labels[job]}
        if not (found := {job: label for job, label in labels.items() if fnmatchcase(label, name)}):
            raise InputError(f"No training is named {name}. Give its folder, as `superseg ls` shows it.")
        return found


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
