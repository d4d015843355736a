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
        runs, token = [], None
        while token := (page := self.client.search_runs([self.experiment], page_token=token)).token:
            runs += page
        runs = [run for run in [*runs, *page] if "job" in run.data.tags]
        self.run_ids = {run.data.tags["job"]: run.info.run_id for run in runs}
        self.status = {run.data.tags["job"]: run.info.status for run in runs}
        self.curve_lines = {run.data.tags["job"]: int(run.data.tags.get("curve_lines", 0)) for run in runs}

    def sync(self) -> None:
        for folder in sorted(self.store.glob("*/*/")):
            self._sync_job(store.id_of(folder))
        for stamp in (stamp for folder in self.store.parent.iterdir() for stamp in stamps_in(folder)):
            if stamp not in self.published:
                log_reference_model(self.client, self.experiment, self.run_ids, stamp)
                self.published.add(stamp)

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
        run = self.run_ids.get(job) or self._create_run(record)
        self._log_curve(job, run)
        status = STATUSES[state]
        if finished:
            self._finish(run, record)
            status = "FINISHED"
        elif status != self.status[job]:
            self.client.update_run(run, status)
            self.client.set_tag(run, "state", "killed" if state == "pending" else state)
        self.status[job] = status

    def _create_run(self, record: dict[str, Any]) -> str:
        tags, links = {"job": record["id"], "stage": record["stage"], "code": record["code"]}, []
        for role, jobs in record["inputs"].items():
            for job in jobs:
                self._sync_job(job)
            runs = {job: self.run_ids[job] for job in jobs if job in self.run_ids}
            tags[f"input.{role}"] = ",".join(runs.values())
            links += [f"- {role}: [{job}](#/experiments/{self.experiment}/runs/{run})" for job, run in runs.items()]
        tags["mlflow.note.content"] = "\n".join(links[:60])  # A tag holds 8,000 characters.
        name = f"{record['stage']} {record['label']}"[:250]
        run = self.client.create_run(self.experiment, int(record["started"] * 1000), tags, name).info.run_id
        self.run_ids[record["id"]], self.status[record["id"]] = run, "RUNNING"
        self.client.log_batch(run, params=_params(record))
        return run

    def _log_curve(self, job: str, run: str) -> None:
        points, metrics = store.read_curve(self.store / job), []
        for point in points[self.curve_lines.get(job, 0) :]:
            step, time = int(point.pop("step")), int(point.pop("time") * 1000)
            metrics += [Metric(name, value, time, step) for name, value in point.items() if name != "seconds"]
        if metrics:
            self.client.log_batch(run, metrics, tags=[RunTag("curve_lines", str(len(points)))])
            self.curve_lines[job] = len(points)

    def _finish(self, run: str, record: dict[str, Any]) -> None:
        time = int(record["finished"] * 1000)
        values = record["metrics"] | {"seconds": store.seconds_spent(self.store, record)}
        metrics = [Metric(NOT_IN_A_NAME.sub("_", name)[:250], value, time, 0) for name, value in values.items()]
        self.client.log_batch(run, metrics, _params(record))  # Again, in case a kill came right after the run began.
        for pattern in () if record["stage"] == "download" else ARTIFACTS:
            for path in (self.store / record["id"]).glob(pattern):
                self.client.log_artifact(run, str(path))
        self.client.set_tag(run, "state", "finished")
        self.client.set_terminated(run, "FINISHED", time)


def _params(record: dict[str, Any]) -> list[Param]:
    """Long values are cut; the record, which is an artifact, has them whole."""
    settings = {key: str(value) if key == "classes" else value for key, value in record["settings"].items()}
    if record["stage"] == "download":
        del settings["release"]  # Version 0.2.0 took it from the address.
    return [Param(key, str(value)[:5000]) for key, value in flatten(settings).items()]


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
