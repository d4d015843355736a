"""Logs the reference models to MLflow, as `models:/<experiment>-<preset>-<name>/latest`."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from mlflow import MlflowClient, pyfunc

from ..jobs.published import read_stamp


def log_reference_model(client: MlflowClient, experiment: str, run_ids: dict[str, str], stamp: Path) -> None:
    """`stamp` lists a published target's files. Any step may have been done already, by a process since killed."""
    results, preset, name = stamp.parents[3], stamp.parents[2].name, stamp.parent.name
    files = read_stamp(stamp)
    if not (run := run_ids.get(files.get(f"models/{name}/model.safetensors", "").rpartition("/")[0])):
        return
    found = client.search_logged_models([experiment], f"tags.files = '{stamp.name}'")
    model = found[0] if found else client.create_logged_model(experiment, name, run, tags={"files": stamp.name})
    if model.status != "READY":
        with tempfile.TemporaryDirectory() as scratch:
            (data := Path(scratch, name)).mkdir()
            for source in files.values():
                shutil.copy(results / "store" / source, data)
            needs = [f"mlflow=={version('mlflow')}", f"torch=={version('torch').partition('+')[0]}"]
            pyfunc.save_model(f"{scratch}/model", "superseg.pipeline.pyfunc", str(data), pip_requirements=needs)
            client.log_model_artifacts(model.model_id, f"{scratch}/model")
        client.finalize_logged_model(model.model_id, "READY")
    registered = f"{client.get_experiment(experiment).name}-{preset}-{name}".translate(str.maketrans("/:'", "---"))
    if not client.search_registered_models(f"name = '{registered}'"):
        client.create_registered_model(registered)
    latest = client.search_model_versions(f"name = '{registered}'", 1, ["version_number DESC"])
    if not latest or latest[0].source != model.artifact_location:
        client.create_model_version(registered, model.artifact_location, run, model_id=model.model_id)
