"""What the store already holds of a planned job, under another id."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from superseg.pipeline.jobs.store import RECORD, RESUME, STARTED, Job, read_record

# A user changes these to get past a failed step, so a training may change them on its way.
REMEDIES = ("accumulation", "mixed_precision")


class History:
    def __init__(self, store: Path) -> None:
        self.store = store
        self._planned: dict[str, tuple[Job, dict[str, Any]]] = {}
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
        """A run that differs from `job` only in its code, or in that of the jobs before it."""
        records = self.records(job.stage)
        return None if job.id in records else next((r for r in records.values() if self._same(job.id, r["id"])), None)

    def stopped_twins(self, job: Job) -> list[str]:
        """The trainings with a saved state that differ from `job` only in `REMEDIES`, the latest first."""
        ours = _without_remedies(job.settings), job.inputs, job.code
        return [
            name
            for name, record in self.records(job.stage).items()
            if "finished" not in record
            and (_without_remedies(record["settings"]), record["inputs"], record["code"]) == ours
        ]

    def _same(self, planned: str, stored: str) -> bool:
        if planned == stored:
            return True
        if planned not in self._planned:  # A kept backbone stands only for itself.
            return False
        job, typed = self._planned[planned]
        record = self.records(job.stage).get(stored)
        if not record or (settings := _upgraded(record)).keys() != typed.keys():
            return False
        if any(_as_now(settings[key], value) != job.settings[key] for key, value in typed.items()):
            return False
        # Cached views follow from the training's settings and its other inputs.
        pairs = [(ours, record["inputs"].get(role, [])) for role, ours in job.inputs.items() if role != "views"]
        return all(len(ours) == len(theirs) and all(map(self._same, ours, theirs)) for ours, theirs in pairs)


def _without_remedies(settings: dict[str, Any]) -> dict[str, Any]:
    schedule = "training" if "training" in settings else "pretraining"
    return settings | {schedule: {key: value for key, value in settings[schedule].items() if key not in REMEDIES}}


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """Version 0.2.0 gave `prepare` a dataset's name, with its reader's settings beside it."""
    settings = dict(record["settings"])
    if record["stage"] == "prepare" and isinstance(settings["dataset"], str):
        settings["dataset"] = {"kind": settings["dataset"], **settings.pop("labels", {}), **settings.pop("options", {})}
    return settings


def _as_now(stored: Any, planned: Any) -> Any:
    """A setting that the earlier code did not have counts as its default."""
    try:
        return to_jsonable_python(type(planned).model_validate(stored)) if isinstance(planned, BaseModel) else stored
    except ValidationError:
        return None
