"""Live tracking, on a store laid out by the test."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import asdict
from importlib import import_module

import requests
from filelock import FileLock
from tenacity import Retrying, stop_after_delay, wait_fixed

from superseg.pipeline.io.files import file_hash, write_json
from superseg.pipeline.io.weights import write_tensors
from superseg.pipeline.jobs import store
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.tracking.sync import MlflowClient, Tracker, track
from superseg.workflow.runtime.publish import Publication

from .. import oracle
from ..cases import box_room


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
        work.report(1, {"loss": 3.0})
        assert synced() == ("RUNNING", [3.0])
    with (work.folder / store.CURVE).open("a") as curve:
        curve.write('{"step": 2, "ti')
    assert synced() == ("KILLED", [3.0])
    (work.folder / store.RESUME).touch()
    assert synced() == ("SCHEDULED", [3.0])  # Paused
    work.report(2, {"loss": 2.0})
    write_json(work.folder / store.RECORD, started | {"finished": time.time(), "metrics": {}})
    assert synced() == ("FINISHED", [3.0, 2.0])


def publish_a_model(results):
    """As a run would leave it."""
    network, work = oracle.network(), Work(Job("train", {}, {}, "code"), results / "store")
    sizes = {"backbone": {"widths": [8, 16, 24]}, "decoder": network.decoder.settings.model_dump()}
    about = {"class_ids": [*range(1, 19)], "input": {"voxel_size": 0.2}, "superpoints": {}}
    write_tensors(weights := work.folder / "model.safetensors", network.state_dict(), "model", **sizes, **about)
    record = {"version": 1, "id": work.job.id, **asdict(work.job), "started": 0, "finished": 1, "metrics": {}}
    write_json(work.folder / store.RECORD, record | {"outputs": {weights.name: file_hash(weights)}})
    files = {"models/mine/model.safetensors": f"{work.job.id}/model.safetensors"}
    Publication("mine", str(results / "store"), str(results / "demo"), files).publish()


def assert_the_model_loads(uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    model = import_module("mlflow.pyfunc").load_model("models:/superseg-demo-mine/latest")
    assert len(model.predict(xyz := box_room()[0])) == len(xyz)
    assert len(MlflowClient(uri).search_model_versions()) == 1


def test_a_study_can_be_copied_or_moved_and_its_experiment_deleted(tmp_path, monkeypatch):
    first, moved = tmp_path / "it's 50% done/results", tmp_path / "Ann's copy/results"
    publish_a_model(first)
    track(first, None, "superseg")
    shutil.copytree(first, moved)
    shutil.rmtree(first)
    client = MlflowClient(uri := f"sqlite:///{moved}/mlflow.db")
    client.delete_experiment(client.get_experiment_by_name("superseg").experiment_id)
    job = Job("score", {}, {}, "code")
    write_json(
        moved / "store" / job.id / store.RECORD,
        {"id": job.id, **asdict(job), "started": 0, "finished": 1, "metrics": {}},
    )
    track(moved, None, "superseg")
    assert_the_model_loads(uri, monkeypatch)
    assert not first.exists() and len(list(moved.glob("mlflow-artifacts/*/artifacts/record.json"))) == 2


def test_a_real_server_gets_the_runs_and_the_models(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///server.db",
    ]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], cwd=tmp_path, env=environment, start_new_session=True
    )
    try:
        publish_a_model(tmp_path / "results")
        Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.5))(requests.get, f"http://127.0.0.1:{port}/health")
        for _ in range(2):
            track(tmp_path / "results", f"http://127.0.0.1:{port}", "superseg")
        assert_the_model_loads(f"http://127.0.0.1:{port}", monkeypatch)
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_telemetry_is_off_outside_tests_too():
    script = "import superseg.pipeline.tracking.sync, mlflow.telemetry as t; assert t.get_telemetry_client() is None"
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_training_imports_neither_snakemake_nor_mlflow():
    script = "import sys, superseg.pipeline.stages.trial; assert not {'mlflow', 'snakemake'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
