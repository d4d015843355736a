"""Copies the store's records and curves into MLflow.

Jobs never talk to MLflow. One process follows the store, so a tracking failure cannot reach a
training, SQLite has a single writer, and the MLflow store can be rebuilt at any time.
"""

import logging
import os
import re
import select
import sys
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from ..errors import InputError
from ..flatten import flatten
from ..jobs import store
from ..jobs.published import stamps_in

# MLflow reads these when it is imported.
os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
for _name, _value in {"HTTP_REQUEST_MAX_RETRIES": "1", "HTTP_REQUEST_TIMEOUT": "20", "LOGGING_LEVEL": "ERROR"}.items():
    os.environ.setdefault(f"MLFLOW_{_name}", _value)

from mlflow import MlflowClient  # noqa: E402
from mlflow.entities import Metric, Param, RunTag  # noqa: E402

from .database import artifact_location, local_database  # noqa: E402
from .models import log_reference_model  # noqa: E402
from .rows import EXPERIMENT_TAGS, ROW, RowRun, row_runs  # noqa: E402

POLL_SECONDS = 3
NOT_IN_A_NAME = re.compile(r"[^\w ./-]|\.\.|(?<=/)[./]")  # A table's metrics hold the names of datasets and classes.
# MLflow has no status for a pause; the tag `state` says it in full.
STATUSES = {"running": "RUNNING", "failed": "FAILED", "paused": "SCHEDULED", "pending": "KILLED"}
# Scans, features and predictions stay out: the first two are licensed, and all are large.
ARTIFACTS = ("record.json", "scores.json", "model.safetensors", "backbone.safetensors", "*.md", "*.csv", "*.tex")


class Tracker:
    def __init__(self, results: Path, uri: str | None, experiment: str) -> None:
        self.store, self.published = results / "store", set[Path]()
        self.client = MlflowClient(uri or local_database(results))
        if found := self.client.get_experiment_by_name(experiment):
            self.experiment = found.experiment_id
            if found.lifecycle_stage == "deleted":  # Its name stays taken.
                self.client.restore_experiment(self.experiment)
        else:
            artifacts = None if uri else artifact_location(results)
            self.experiment = self.client.create_experiment(experiment, artifacts)
        for key, value in EXPERIMENT_TAGS.items():
            if not found or key not in found.tags:
                self.client.set_experiment_tag(self.experiment, key, value)
        runs, token = [], None
        while token := (page := self.client.search_runs([self.experiment], page_token=token)).token:
            runs += page
        runs = [run for run in [*runs, *page] if "job" in run.data.tags]
        self.run_ids = {run.data.tags["job"]: run.info.run_id for run in runs}
        self.status = {run.data.tags["job"]: run.info.status for run in runs}
        self.curve_lines = {run.data.tags["job"]: int(run.data.tags.get("curve_lines", 0)) for run in runs}
        self.row_tags = {run.data.tags["job"]: run.data.tags for run in runs if run.data.tags.get("stage") == ROW}

    def sync(self) -> None:
        for folder in sorted(self.store.glob("*/*/")):
            self._sync_job(store.id_of(folder))
        folders = list(self.store.parent.iterdir())
        if (stamps := {stamp for folder in folders for stamp in stamps_in(folder)}) != self.published:
            self._sync_rows([row for folder in folders for row in row_runs(folder)])
            for stamp in sorted(stamps - self.published):
                log_reference_model(self.client, self.experiment, self.run_ids, stamp)
            self.published = stamps

    def _sync_rows(self, rows: list[RowRun]) -> None:
        for row in rows:
            if self.status.get(row.id) != "FINISHED":
                self._log_row(row)
        # Other studies may share the experiment, so only the rows of this store's scores become outdated.
        ours = (row for row, tags in self.row_tags.items() if (self.store / tags["score"]).exists())
        for job, tags in ({row: {"state": "outdated"} for row in ours} | {row.id: row.tags for row in rows}).items():
            if job in self.row_tags and not tags.items() <= self.row_tags[job].items():
                self.client.log_batch(self.run_ids[job], tags=[RunTag(*tag) for tag in tags.items()])
                self.row_tags[job] |= tags

    def _log_row(self, row: RowRun) -> None:
        if not (records := store.records_behind(self.store, row.score)):
            return
        first, score = records[0], records[-1]
        tags = self.row_tags[row.id] = row.tags | {"job": row.id, "stage": ROW, "score": row.score}
        inputs = {record["stage"]: [record["id"]] for record in records}
        run = self.run_ids.get(row.id) or self._create_run(row.name, first["started"], tags, inputs)
        self._log_curve(row.id, first["id"])
        settings = {key: value for record in records for key, value in record["settings"].items()}
        values = score["metrics"] | {"training_seconds": store.seconds_spent(self.store, first)}
        self.client.log_batch(run, _metrics(values, score["finished"]), _params(settings))
        self.client.set_terminated(run, "FINISHED", int(score["finished"] * 1000))
        self.status[row.id] = "FINISHED"

    def _sync_job(self, job: str) -> None:
        if self.status.get(job) == "FINISHED":
            return
        folder = self.store / job
        state = store.state_of(folder)  # Asked first: a job that ends meanwhile then shows its record.
        try:
            finished = (folder / store.RECORD).exists()
            record = orjson.loads((folder / (store.RECORD if finished else store.STARTED)).read_bytes())
        except FileNotFoundError:
            return
        if not (run := self.run_ids.get(job)):
            tags = {"job": job, "stage": record["stage"], "code": record["code"]}
            run = self._create_run(f"{record['stage']} {record['label']}", record["started"], tags, record["inputs"])
            self.client.log_batch(run, params=_params(record["settings"]))
        self._log_curve(job, job)
        status = STATUSES[state]
        if finished:
            self._finish(run, record)
            status = "FINISHED"
        elif status != self.status[job]:
            self.client.update_run(run, status)
            self.client.set_tag(run, "state", "killed" if state == "pending" else state)
        self.status[job] = status

    def _create_run(self, name: str, started: float, tags: dict[str, str], inputs: dict[str, list[str]]) -> str:
        tags, links = dict(tags), []
        for role, jobs in inputs.items():
            for job in jobs:
                self._sync_job(job)
            runs = {job: self.run_ids[job] for job in jobs if job in self.run_ids}
            tags[f"input.{role}"] = ",".join(runs.values())
            links += [f"- {role}: [{job}](#/experiments/{self.experiment}/runs/{run})" for job, run in runs.items()]
        tags["mlflow.note.content"] = "\n".join(links[:60])  # A tag holds 8,000 characters.
        run = self.client.create_run(self.experiment, int(started * 1000), tags, name[:250]).info.run_id
        self.run_ids[tags["job"]], self.status[tags["job"]] = run, "RUNNING"
        return run

    def _log_curve(self, job: str, training: str) -> None:
        """To the run of `job`."""
        points, metrics = store.read_curve(self.store / training), []
        for point in points[self.curve_lines.get(job, 0) :]:
            values = {name: value for name, value in point.items() if name not in ("step", "time", "seconds")}
            metrics += _metrics(values, point["time"], int(point["step"]))
        if metrics:
            self.client.log_batch(self.run_ids[job], metrics, tags=[RunTag("curve_lines", str(len(points)))])
            self.curve_lines[job] = len(points)

    def _finish(self, run: str, record: dict[str, Any]) -> None:
        values = record["metrics"] | {"seconds": store.seconds_spent(self.store, record)}
        # The settings again, in case a kill came right after the run began.
        self.client.log_batch(run, _metrics(values, record["finished"]), _params(record["settings"]))
        pages = () if record["settings"].get("shows_scans") else ("report.html",)
        for pattern in () if record["stage"] == "download" else (*ARTIFACTS, *pages):
            for path in (self.store / record["id"]).glob(pattern):
                self.client.log_artifact(run, str(path))
        self.client.set_tag(run, "state", "finished")
        self.client.set_terminated(run, "FINISHED", int(record["finished"] * 1000))


def _metrics(values: dict[str, float], time: float, step: int = 0) -> list[Metric]:
    return [Metric(NOT_IN_A_NAME.sub("_", name)[:250], value, int(time * 1000), step) for name, value in values.items()]


def _params(settings: dict[str, Any]) -> list[Param]:
    """Long values are cut; the record, which is an artifact, has them whole."""
    shown = {key: str(value) if key == "classes" else value for key, value in settings.items()}
    if "checksum" in shown:
        shown.pop("release", None)  # Version 0.2.0 took a download's from the address.
    return [Param(key, str(value)[:5000]) for key, value in flatten(shown).items()]


def track(results: Path, uri: str | None, experiment: str, follow: bool = False) -> None:
    """Brings MLflow up to date; with `follow`, keeps it so until standard input closes."""
    tracker, failure = None, None
    with FileLock(results / "store" / "locks" / "tracking.lock"):
        while True:
            last = not follow or bool(select.select([sys.stdin], [], [], POLL_SECONDS)[0])
            try:
                with FileLock(results / "store" / store.QUIET):
                    tracker = tracker or Tracker(results, uri, experiment)
                    tracker.sync()
                failure = None
            except Exception as error:
                if not (failure or last):
                    logging.warning("MLflow cannot be updated for now; the jobs are not affected.")
                tracker, failure = None, error
            if last:
                break
    if failure:
        reason = str(failure).replace(uri, "the tracking URI") if uri else failure  # It may hold a password.
        advice = "; `superseg track` catches up later" if follow else ""
        raise InputError(f"MLflow is not up to date{advice}. Cause: {reason}")
