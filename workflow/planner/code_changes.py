"""The user's choices for trainings that earlier code made: keep them, or train them again."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from superseg.pipeline.errors import InputError, reading, some
from superseg.pipeline.io.files import write_json
from superseg.pipeline.jobs.code_digest import digest_of_all_code
from superseg.pipeline.jobs.store import Job, seconds_spent

DECISIONS, VERSION = "kept.json", 1


@dataclass
class CodeChanges:
    store: Path
    choice: str | None  # the setting `code_change`
    retrain: list[str]  # patterns of trainings' names
    # Both by the id that the present code gives a training:
    kept: dict[str, str] = field(default_factory=dict)  # the job that stands in for it
    undecided: dict[str, dict[str, Any]] = field(default_factory=dict)  # the record of that job

    @cached_property
    def kept_before(self) -> dict[str, str]:
        """As `kept`, from earlier runs."""
        path = self.store / DECISIONS
        if not path.exists():
            return {}
        with reading(path):
            decisions = orjson.loads(path.read_bytes())
            if decisions["version"] != VERSION:
                raise ValueError(f"its version is {decisions['version']}, not {VERSION}")
            return decisions["kept"]

    @cached_property
    def keep_this_change(self) -> str:
        """The choice that names the present code, so that it cannot outlive it in a script or in config.yaml."""
        return "keep-" + digest_of_all_code()[:6]

    def decide(self, job: Job, earlier: dict[str, Any]) -> Job:
        """The job to plan in place of `job`, given the record of its run by earlier code."""
        retrained = replace(job, notes={"retrains": earlier["id"]})
        if self.choice == "retrain" or any(fnmatchcase(job.label, pattern) for pattern in self.retrain):
            return retrained
        first_change = earlier["id"] not in self.kept_before.values()
        if (
            job.id in self.kept_before
            or self.choice == self.keep_this_change
            or (self.choice == "keep" and first_change)
        ):
            self.kept[job.id] = earlier["id"]
            parts = {name: earlier[name] for name in ("settings", "inputs", "code")}
            return replace(job, **parts, notes={"resumed_by": job.code})
        self.undecided[job.id] = earlier
        return retrained

    def check(self, trainings: list[str]) -> None:
        """Stops if a choice is missing, or if `retrain` names none of these trainings."""
        for pattern in self.retrain:
            if not any(fnmatchcase(name, pattern) for name in trainings):
                raise InputError(f"config: retrain: no training is named {pattern}. There are {some(trainings)}.")
        if not (records := self.undecided.values()):
            return
        hours = sum(seconds_spent(self.store, record) for record in records) / 3600
        message = f"A code change would repeat {len(records)} trainings, which took {hours:.3g} hours. "
        keep = "keep"
        if any(record["id"] in self.kept_before.values() for record in records):
            message += "You kept them through an earlier change, and this is a new one. "
            keep = self.keep_this_change
        raise InputError(
            f"{message}`superseg plan` lists them. Choose with `--config code_change={keep}` to use them as they "
            "are, or `--config code_change=retrain`. The setting `retrain` names only some."
        )

    def remember(self) -> None:
        if self.kept.keys() - self.kept_before.keys():
            write_json(self.store / DECISIONS, {"version": VERSION, "kept": self.kept_before | self.kept})
