"""What the store already holds of a planned job, under another id."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from superseg.pipeline.flatten import flatten
from superseg.pipeline.jobs.store import RECORD, RESUME, STARTED, Job, read_record

# A user changes these to get past a failed step, so a training may change them on its way.
REMEDIES = ("accumulation", "mixed_precision")

# The published recipes' values that are not what they were in version 0.2.0: the present one, then the earlier one.
REVISED: dict[str, tuple[Any, Any]] = {
    "superpoints.from_dataset": (True, False),
    "input.grid": ("scan", "scene"),
    "input.pooling": ("voxels", "points"),
    "input.targets": ("any", "majority"),
    "input.interleave": (4, 1),
    "input.colour_mean": ([0.47793126, 0.43032575, 0.37495989], [0.478, 0.430, 0.375]),
    "input.colour_deviation": ([0.28344755, 0.27566158, 0.27018971], [0.283, 0.276, 0.270]),
    "input.colours_from_data": (True, False),
    "training.drop_last": (False, True),
    "training.skip_empty": (True, False),
    "pretraining.weight_decay": (1e-4, 0.05),
    "pretraining.elastic": (False, True),
}


class History:
    def __init__(self, store: Path) -> None:
        self.store = store
        self._planned: dict[str, tuple[Job, dict[str, Any]]] = {}
        self.by_earlier_recipe: set[str] = set()
        self._records: dict[str, dict[str, dict[str, Any]]] = {}

    def plan(self, job: Job, typed_settings: dict[str, Any]) -> None:
        self._planned[job.id] = job, typed_settings

    def records(self, stage: str) -> dict[str, dict[str, Any]]:
        """Of the stage's finished and resumable jobs: the finished first, and among those the latest."""
        if stage not in self._records:
            found = [read_record(path.parent) for path in self.store.glob(f"{stage}/*/{RECORD}")]
            paused = [path.parent for path in self.store.glob(f"{stage}/*/{RESUME}")]
            found += [read_record(folder, STARTED) for folder in paused if not (folder / RECORD).exists()]
            found.sort(key=lambda record: ("finished" in record, record["started"]), reverse=True)
            self._records[stage] = {record["id"]: record for record in found}
        return self._records[stage]

    def by_earlier_code(self, job: Job) -> dict[str, Any] | None:
        """A run that differs from `job` only in its code, in that of the jobs before it, or in `REVISED` settings."""
        records = self.records(job.stage)
        if job.id in records:
            return None
        for revisions in ({}, REVISED):
            for name, record in records.items():
                if revisions and "grid" in record["settings"]["input"]:  # It was made with the present recipes.
                    continue
                if self._same(job.id, name, revisions):
                    if revisions:
                        self.by_earlier_recipe.add(name)
                    return record
        return None

    def stopped_twins(self, job: Job) -> list[str]:
        """The trainings with a saved state that differ from `job` only in `REMEDIES`, the latest first."""
        ours = _without_remedies(job.settings), job.inputs, job.code
        return [
            name
            for name, record in self.records(job.stage).items()
            if "finished" not in record
            and (_without_remedies(record["settings"]), record["inputs"], record["code"]) == ours
        ]

    def _same(self, planned: str, stored: str, revisions: dict[str, tuple[Any, Any]]) -> bool:
        if planned == stored:
            return True
        if planned not in self._planned:  # A kept backbone stands only for itself.
            return False
        job, typed = self._planned[planned]
        record = self.records(job.stage).get(stored)
        if not record or (settings := _upgraded(record)).keys() != typed.keys():
            return False
        ours = flatten(job.settings)
        theirs = flatten({key: _as_now(settings[key], value) for key, value in typed.items()})
        for key in ours.keys() | theirs.keys():
            pair = ours.get(key), theirs.get(key)
            if pair[0] != pair[1] and pair != revisions.get(key):
                return False
        # Cached views follow from the training's settings and its other inputs.
        pairs = [(jobs, record["inputs"].get(role, [])) for role, jobs in job.inputs.items() if role != "views"]
        same = partial(self._same, revisions=revisions)
        return all(len(jobs) == len(others) and all(map(same, jobs, others)) for jobs, others in pairs)


def _without_remedies(settings: dict[str, Any]) -> dict[str, Any]:
    schedule = "training" if "training" in settings else "pretraining"
    return settings | {schedule: {key: value for key, value in settings[schedule].items() if key not in REMEDIES}}


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """The settings of a record by version 0.2.0, where a default would not say what it did."""
    settings = dict(record["settings"])
    if record["stage"] == "prepare" and isinstance(settings["dataset"], str):  # The reader's lay beside it.
        settings["dataset"] = {"kind": settings["dataset"], **settings.pop("labels", {}), **settings.pop("options", {})}
    if record["stage"] == "pretrain":  # It always had elastic distortion.
        settings["pretraining"] = {"elastic": True} | settings["pretraining"]
    return settings


def _as_now(stored: Any, planned: Any) -> Any:
    """A setting that the earlier code did not have counts as its default."""
    try:
        return to_jsonable_python(type(planned).model_validate(stored)) if isinstance(planned, BaseModel) else stored
    except ValidationError:
        return None
