"""The model that comes with superseg."""

import orjson
import pandas as pd
from click.testing import CliRunner

from superseg.pipeline.api import Model
from superseg.pipeline.checkpoints.catalogue import SHIPPED_FOLDER
from superseg.pipeline.cli import main
from superseg.pipeline.datasets.generated.varied.files import write_varied_room
from superseg.pipeline.inference.evaluation import evaluate
from superseg.pipeline.io.files import file_hash
from superseg.workflow.planner.plan import Plan


def test_a_first_prediction_needs_no_training_and_no_file(elsewhere):
    for command in ("generate scans --varied", "predict scans/room_00.ply -o out --html"):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert "poor results" not in result.output and len(pd.read_csv("out/room_00.csv")) > 3


def test_it_finds_the_objects_of_unseen_rooms(tmp_path):
    for number in range(4):
        write_varied_room(tmp_path / f"unseen_{number}.ply", seed=3, cloud=True)
    scores = evaluate(Model(), tmp_path)
    assert scores["AP50"] > 55 and not scores["trained_on"]


def test_its_record_is_of_these_weights_and_of_the_target_that_trains_them(elsewhere):
    record, plan = orjson.loads((SHIPPED_FOLDER / "training.json").read_bytes()), Plan({})
    assert record["outputs"]["model.safetensors"] == file_hash(SHIPPED_FOLDER / "model.safetensors")
    assert record["settings"] == plan.graph.jobs[plan.models["rooms"].train].settings
    assert sum(path.stat().st_size for path in SHIPPED_FOLDER.iterdir()) < 20e6
    details = Model().folder.details
    assert not details["trained_rooms"] and len(details["trained_scans"]) == plan.config.data.varied.train


def test_a_method_starts_from_it_by_name_and_gently(elsewhere):
    plan = Plan({"methods": {"tuned": {"set": {"training.start": "rooms"}}}})
    tuned, first = (plan.graph.jobs[plan.models[name].train] for name in ("tuned", "rooms"))
    assert tuned.settings["decoder"] == first.settings["decoder"]
    assert tuned.inputs["backbone"][0].startswith("import_model/")
    assert tuned.settings["training"]["learning_rate"] < first.settings["training"]["learning_rate"]
