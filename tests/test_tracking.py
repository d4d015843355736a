"""Live tracking, on a store laid out by the test."""

import os
import subprocess
import sys
import time
from dataclasses import asdict

from filelock import FileLock

from superseg.pipeline import store
from superseg.pipeline.files import write_json
from superseg.pipeline.store import Job, Work
from superseg.pipeline.tracking import Tracker


def test_a_training_shows_live_and_keeps_one_run_through_a_kill(tmp_path):
    work = Work(Job("train", {"loss": {"dice": 1}}, {}, "code"), tmp_path / "store")
    started = {"id": work.job.id, **asdict(work.job), "started": time.time()}

    def synced():
        tracker = Tracker(tmp_path, None, "test")
        tracker.sync()
        (run,) = tracker.client.search_runs([tracker.experiment])
        return run.info.status, [point.value for point in tracker.client.get_metric_history(run.info.run_id, "loss")]

    with FileLock(work.folder / store.LOCK):
        write_json(work.folder / store.STARTED, started)
        work.report(1, {"loss": 3.0}, "")
        assert synced() == ("RUNNING", [3.0])
    with (work.folder / store.CURVE).open("a") as curve:
        curve.write('{"step": 2, "ti')
    assert synced() == ("KILLED", [3.0])
    work.report(2, {"loss": 2.0}, "")
    write_json(work.folder / store.RECORD, started | {"finished": time.time(), "metrics": {}})
    assert synced() == ("FINISHED", [3.0, 2.0])


def test_telemetry_is_off_outside_tests_too():
    script = "import superseg.pipeline.tracking, mlflow.telemetry as t; assert t.get_telemetry_client() is None"
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_training_imports_neither_snakemake_nor_mlflow():
    script = "import sys, superseg.pipeline.stages.trial; assert not {'mlflow', 'snakemake'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
