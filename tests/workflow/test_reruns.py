"""What reruns after a change."""

import ast
import re
import shutil
from dataclasses import asdict
from functools import partial

import orjson
import pytest
import yaml

from superseg.pipeline.datasets.scannet import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.files import value_hash, write_json
from superseg.pipeline.jobs import code_digest
from superseg.pipeline.stages import STAGES
from superseg.workflow.config import HERE
from superseg.workflow.planner.forecast import Forecast
from superseg.workflow.planner.plan import Plan

from ..plans import NAMES, STORE, on_scannet, sheet, stages

pytestmark = pytest.mark.usefixtures("elsewhere")


AFTER_TRAINING = {"predict", "dbscan", "score", "table"}


def edit_module(module, edit, tmp_path, monkeypatch):
    locate, copy = code_digest._path, tmp_path / "edited.py"
    copy.write_text(f"{locate(f'superseg.{module}').read_text()}\n{edit}\n")
    monkeypatch.setattr(code_digest, "_path", lambda name: copy if name == f"superseg.{module}" else locate(name))
    monkeypatch.setattr(code_digest, "_parse", code_digest.cache(code_digest._parse.__wrapped__))
    monkeypatch.setattr(code_digest, "_digest", code_digest.cache(code_digest._digest.__wrapped__))


@pytest.mark.parametrize(
    ("config", "rerun"),
    [
        ({"tracking": {"uri": "sqlite:///other.db"}}, set()),
        ({"overrides": {"inference.top_k": 50}}, AFTER_TRAINING),
        ({"overrides": {"loss": {"no_object": 0.2}}}, {"train"} | AFTER_TRAINING),
        ({"overrides": {"dbscan.eps": 0.5}}, {"dbscan", "score", "table"}),
        ({"seeds": [1999, 1]}, {"train"} | AFTER_TRAINING),
        (
            {"overrides": {"superpoints.mesh.min_points": 9}},
            {"prepare", "pretrain", "encode", "train"} | AFTER_TRAINING,
        ),
        ({"overrides": {"pretraining.epochs": 1}}, {"pretrain", "encode", "train"} | AFTER_TRAINING),
        ({"data": {"rooms": {"val": 70}}}, {"generate", "prepare"} | AFTER_TRAINING),
    ],
)
def test_a_setting_reruns_what_depends_on_it(config, rerun):
    assert stages(Plan(config), but=Plan({})).keys() == rerun


@pytest.mark.parametrize(
    ("module", "edit", "rerun"),
    [
        ("model.losses.criterion", "# A comment", set()),
        ("pipeline.tracking.sync", "x = 1", set()),
        ("pipeline.tables.markdown", "x = 1", {"table"}),
        ("pipeline.scoring.metrics", "x = 1", {"score", "table"}),
        ("pipeline.scoring.precision", "x = 1", {"score", "table"}),
        ("pipeline.scoring.overlaps", "x = 1", {"score", "table"}),
        ("pipeline.scoring.ceiling", "x = 1", set()),
        ("pipeline.inference.predictions", "x = 1", AFTER_TRAINING),
        ("pipeline.report.summaries", "x = 1", set()),
        ("pipeline.datasets.own", "x = 1", set()),
        ("pipeline.io.exports", "x = 1", {"table"}),
        ("pipeline.geometry.dbscan", "x = 1", AFTER_TRAINING),
        ("model.postprocess", "x = 1", AFTER_TRAINING),
        ("model.decoders.spformer", "x = 1", {"train", "predict", "score", "table"}),
        ("model.losses.criterion", "x = 1", {"train", "layer_cost"} | AFTER_TRAINING),
        ("model.sparse.kernels", "x = 1", {"pretrain", "encode", "train", "layer_cost"} | AFTER_TRAINING),
    ],
)
def test_a_code_change_reruns_what_depends_on_it(module, edit, rerun, tmp_path, monkeypatch):
    before = Plan({})
    edit_module(module, edit, tmp_path, monkeypatch)
    assert stages(Plan({}), but=before).keys() == rerun


def trainings(plan, but):
    """The backbone or decoder of each training that plan `but` lacks."""
    jobs = [job for name, job in plan.graph.jobs.items() if STAGES[job.stage].trains and name not in but.graph.jobs]
    return {job.settings.get("decoder", job.settings["backbone"])["kind"] for job in jobs}


@pytest.mark.parametrize(
    ("module", "retrained"),
    [
        ("model.decoders.spformer", {"spformer"}),
        ("model.decoders.queryformer.layers", {"queryformer"}),
        ("model.decoders.queryformer.denoising", {"queryformer"}),
        ("model.backbones.unet", {"unet", "spformer", "anchored"}),
        ("model.backbones.res16unet", {"res16unet", "queryformer"}),
        ("model.decoders.queryformer.losses", {"queryformer"}),
    ],
)
def test_an_edit_to_one_method_retrains_no_other(module, retrained, tmp_path, monkeypatch):
    before = Plan({})
    edit_module(module, "x = 1", tmp_path, monkeypatch)
    assert trainings(Plan({}), but=before) == retrained


@pytest.mark.parametrize(("module", "retrains"), [("scannet", True), ("s3dis", False), ("own", False)])
def test_only_a_datasets_own_reader_retrains_it(module, retrains, raw_rooms, tmp_path, monkeypatch):
    before = on_scannet(raw_rooms)
    edit_module(f"pipeline.datasets.{module}", "x = 1", tmp_path, monkeypatch)
    assert bool(trainings(on_scannet(raw_rooms), but=before)) == retrains


@pytest.mark.parametrize("module", ["s3dis", "generated.offices"])
def test_the_demos_rooms_do_not_depend_on_its_offices(module, tmp_path, monkeypatch):
    before = Plan({})
    edit_module(f"pipeline.datasets.{module}", "x = 1", tmp_path, monkeypatch)
    after = Plan({}).publications
    assert after["spformer_5"].files == before.publications["spformer_5"].files
    assert after["spformer_3"].files != before.publications["spformer_3"].files


def test_own_scans_depend_on_their_file_reader_but_not_on_the_names_of_classes(tmp_path, monkeypatch):
    def plan(name):
        return Plan(
            {
                "preset": "screen",
                "data": {"own": {"folder": tmp_path, "train": ["a"], "val": ["b"], "classes": {5: name}}},
            }
        )

    for name in "ab":
        (tmp_path / f"{name}.ply").write_text(name)
    before = plan("chair")
    assert stages(plan("seat"), but=before).keys() == {"score", "table"}
    edit_module("pipeline.io.formats.ply", "x = 1", tmp_path, monkeypatch)
    assert trainings(plan("chair"), but=before)


def test_the_digest_does_not_depend_on_pythons_version():
    code = 'def f(a, /, *, b=0):\n    return f"{a!r:>{b}} é" + u"\\U0001fae8", {**a, 1: None}, a[::-1]'
    assert value_hash(code_digest.syntax(ast.parse(code))) == "4946eb5be99d8cc4"  # as on every Python since 3.11
    assert code_digest.syntax(ast.parse("x = 0")) != code_digest.syntax(ast.parse("x = False"))


def test_settings_hold_no_code_that_could_change_a_result():
    """They enter an id by value, so only their checks may be code."""
    for module in ("superseg.model.settings", "superseg.pipeline.settings", "superseg.pipeline.training.recipe"):
        tree = ast.parse(code_digest._path(module).read_bytes())
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            assert "_validator" in "".join(map(ast.unparse, function.decorator_list)), function.name


def test_data_is_known_by_its_contents(raw_rooms, tmp_path):
    before, moved = on_scannet(raw_rooms), shutil.copytree(raw_rooms, tmp_path / "moved")
    assert not stages(on_scannet(moved, train=NAMES[3::-1]), but=before)
    for name, rerun in ((NAMES[5], set()), (NAMES[0], {"pretrain", "train"})):
        with scan_files(moved, name)[2].open("a") as file:
            file.write(" ")
        assert stages(on_scannet(moved), but=before).keys() == {"prepare"} | rerun | AFTER_TRAINING


def test_a_new_row_adds_one_training_and_shows_what_it_changes(tmp_path):
    table, path = yaml.safe_load((HERE / "tables/spformer_7.yaml").read_text()), tmp_path / "spformer_7.yaml"
    table["rows"].append({"set": {"layers": 2, "loss.no_object": 0.5}})
    path.write_text(yaml.safe_dump(table, sort_keys=False))
    plan = Plan({"tables": [path]})
    assert stages(plan, but=Plan({})) == {"train": 1, "predict": 1, "score": 1, "table": 1}
    line = sheet(plan, "spformer_7")["lines"][-1]
    assert line["setting"] == "layers=2;queries=400;loss.no_object=0.5"
    assert line["cells"] == ["2", "400 → 40", "loss.no_object=0.5"]

    path.write_text(path.read_text().replace("no_object", "no_objcet"))
    with pytest.raises(InputError, match=r"spformer_7.yaml: row 8: loss.no_objcet"):
        Plan({"tables": [path]})


def test_a_new_seed_trains_alone_and_after_every_first_seed_and_references_go_first():
    one, two = Plan({}), Plan({"seeds": [1999, 5]})
    trainings = {
        name: job for name, job in two.graph.jobs.items() if job.stage == "train" and not job.label.startswith("rooms")
    }
    assert all((name in one.graph.jobs) == (job.settings["seed"] == 1999) for name, job in trainings.items())
    order = sorted(trainings, key=two.priorities.get, reverse=True)
    assert [trainings[name].settings["seed"] for name in order] == [1999] * 48 + [5] * 48
    references = {
        job
        for s in one.sheets.values()
        if s.reference is not None
        for e in s.lines[s.reference].entries
        for job in e.trainings
    }
    assert set(order[: len(references)]) == references and one.sheets["spformer_7"].reference == 2


def finish(plan, target):
    """Writes the records of a run in which each job took an hour."""
    for name in plan.graph.pending(plan.publications[target].jobs):
        record = {"version": 1, "id": name, **asdict(plan.graph.jobs[name]), "started": 0, "finished": 3600}
        write_json(STORE / name / "record.json", record)


@pytest.mark.parametrize(("module", "repeated"), [("model.losses.criterion", 4), ("pipeline.superpoints.mesh", 5)])
def test_a_code_change_asks_before_it_repeats_trainings(module, repeated, raw_rooms, tmp_path, monkeypatch):
    plan = partial(on_screen, raw_rooms)
    finish(plan(), "spformer_5")
    plan().check_code_change()
    edit_module(module, "x = 1", tmp_path, monkeypatch)
    with pytest.raises(InputError, match=f"repeat {repeated} trainings, which took {repeated} hours"):
        plan().check_code_change()
    assert Forecast(plan(), ["spformer_5"]).text().count("the code changed; it took 1:00:00") == repeated

    kept, retrained = plan(code_change="keep"), plan(code_change="retrain")
    assert len(kept.sheets["spformer_5"].kept) == 4 and not any(j.startswith("train") for j in would_train(kept))
    assert [*map(retrained.graph.jobs.get, would_train(retrained))][-1].notes.keys() == {"retrains"}
    assert len(would_train(retrained)) == repeated
    other = plan(overrides={"training.accumulation": 2}, code_change="keep")
    assert not other.sheets["spformer_5"].kept
    assert "training.epochs is 3 against 128" in Forecast(plan(overrides={"training.epochs": 3}), ["spformer"]).text()


def on_screen(raw_rooms, **config):
    data = {"scannet": {"folder": raw_rooms, "train": NAMES[:4], "val": NAMES[4:]}}
    return Plan({"preset": "screen", "data": data} | config)


def would_train(plan):
    return [job for job in plan.graph.pending(plan.publications["spformer_5"].jobs) if "train/" in job]


def test_keep_is_remembered_for_one_change_and_a_later_edit_asks_again(raw_rooms, tmp_path, monkeypatch):
    plan = partial(on_screen, raw_rooms)
    finish(plan(), "spformer_5")
    edit_module("model.losses.criterion", "x = 1", tmp_path, monkeypatch)
    plan(code_change="keep").code_changes.remember()
    for config in ({}, {"code_change": "keep"}):
        plan(**config).check_code_change()
        assert not would_train(plan(**config))

    (tmp_path / "later").mkdir()
    edit_module("model.decoders.spformer", "x = 1", tmp_path / "later", monkeypatch)
    with pytest.raises(InputError, match=r"4 trainings.* this is a new one") as asked:
        plan(code_change="keep").check_code_change()
    again = re.search(r"keep-\w+", str(asked.value))[0]
    assert not would_train(plan(code_change=again)) and len(would_train(plan(code_change="retrain"))) == 4

    chosen = plan(code_change=again, retrain=["spformer_5 row [12]"])
    chosen.check_code_change()
    assert {chosen.graph.jobs[job].label for job in would_train(chosen)} == {"spformer_5 row 1", "spformer_5 row 2"}
    with pytest.raises(InputError, match="no training is named row 9"):
        plan(code_change=again, retrain=["row 9"]).check_code_change()


@pytest.mark.parametrize(
    ("override", "continues"),
    [
        ({"training.accumulation": 2}, True),
        ({"training.mixed_precision": False}, True),
        ({"training.epochs": 9}, False),
    ],
)
def test_a_stopped_training_goes_on_after_the_advised_change(override, continues, raw_rooms):
    first = on_screen(raw_rooms)
    stopped = would_train(first)[-1]
    started = {"version": 1, "id": stopped, **asdict(first.graph.jobs[stopped]), "started": 0}
    write_json(STORE / stopped / "started.json", started)
    (STORE / stopped / "resume.pt").touch()
    assert not on_screen(raw_rooms).graph.continues(stopped)
    changed = on_screen(raw_rooms, overrides=override)
    paths = [orjson.loads(changed.describe(job))[0]["paths"] for job in would_train(changed)]
    assert [own for own in paths if own] == ([{"continues": stopped}] if continues else [])
