"""What a configuration plans, and what it refuses."""

import shutil
from pathlib import Path

import pytest
import yaml

from superseg.pipeline.datasets.names import read_names
from superseg.pipeline.datasets.scannet import scan_files
from superseg.pipeline.errors import InputError
from superseg.workflow.config import Preset
from superseg.workflow.planner.plan import Plan
from superseg.workflow.runtime.resources import Machine

from ..plans import NAMES, on_scannet, sheet, stages

pytestmark = pytest.mark.usefixtures("elsewhere")


def test_rows_share_30_trainings_and_three_backbones():
    plan = Plan({})
    assert [len(s.lines) for s in plan.sheets.values() if not s.benchmark] == [4, 5, 7, 5, 6, 6, 7, 2]
    assert [stages(plan)[stage] for stage in ("pretrain", "train", "predict", "dbscan")] == [3, 30, 30, 4]
    assert sum(job.stage == "train" for job in plan.graph.jobs.values()) == 48 + 1  # the papers', and `rooms`
    assert all(len(plan.jobs.dataset(name).scored) >= 50 for name in ("scannet", "s3dis"))


def test_a_missing_dataset_stops_only_the_tables_that_need_it(raw_rooms):
    plan = on_scannet(raw_rooms)
    assert plan.outputs("spformer_5") and plan.outputs("queryformer_3")
    assert sorted(plan.unavailable) == ["queryformer_2", "queryformer_4", "released", "spformer_3", "submission"]
    with pytest.raises(InputError, match=r"(?s)data.s3dis.folder: .* without it: spformer "):
        plan.outputs("queryformer_4")
    with pytest.raises(InputError, match=r"lacks 100 files: scans_test/scene0707_00.* data.scannet.test to \[\]"):
        plan.outputs("all_tables")


def test_overrides_can_be_limited_to_a_family_or_a_dataset():
    overrides = {
        "queryformer.s3dis.training.epochs": 3,
        "training.epochs": 1,
        "decoder.passes": 1,
        "spformer": {"loss.dice": 7},
    }
    recipes = Plan({"overrides": overrides}).recipes
    scopes = ("spformer", "scannet"), ("queryformer", "scannet"), ("queryformer", "s3dis")
    resolved = [recipes.resolve(*scope, {}, "").ours for scope in scopes]
    assert [(r.training.epochs, r.loss.dice) for r in resolved] == [(1, 7), (1, 2), (3, 2)]
    assert resolved[1].decoder.passes == 1


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("docs/checks/*.yaml")), ids=lambda p: p.stem)
def test_each_documented_check_can_be_planned(path, real_data):
    config = yaml.safe_load(path.read_text())
    for key, folder in (("scannet", "scannet"), ("own", "labelled_clouds")):
        config.get("data", {}).get(key, {})["folder"] = str(real_data / folder)
    config.pop("tables", None)  # Such a table starts from a model that is not here.
    assert Plan(config).outputs("queryformer")


def test_no_backbone_or_training_of_any_fold_saw_a_scored_scene():
    jobs, folds = Plan({}).graph.jobs, set()

    def seen(ids):
        inputs = (seen(sources) for name in ids for sources in jobs[name].inputs.values())
        return set().union(*(jobs[name].settings.get("names", []) for name in ids), *inputs)

    for job in (job for job in jobs.values() if job.stage == "predict"):
        (training,), scored = job.inputs["model"], seen(job.inputs["scenes"])
        assert not seen([training]) & scored
        if jobs[training].label != "rooms":  # It starts from scratch.
            assert seen(jobs[training].inputs["backbone"]) == seen([training])
        if areas := {name[:6] for name in scored if name.startswith("Area")}:
            assert len(areas) == 1 and len({name[:6] for name in seen([training])} - areas) == 5
            folds.add((jobs[training].settings["backbone"]["kind"], *areas))
    assert len(folds) == 12


@pytest.mark.parametrize("leak", [NAMES[0], "scene0000_01", "scene0000_01_vh_clean_2"])
def test_scoring_a_training_room_must_be_asked_for_and_is_labelled(leak, raw_rooms, tmp_path):
    root = shutil.copytree(raw_rooms, tmp_path / "raw")
    (root / "scans" / leak).mkdir(exist_ok=True)
    for source, target in zip(scan_files(raw_rooms, NAMES[5 if leak == "scene0000_01" else 0]), scan_files(root, leak)):
        shutil.copy(source, target)
    with pytest.raises(InputError, match=f"also trained on: {leak}"):
        on_scannet(root, val=[leak])
    assert (
        "scored on training rooms"
        in sheet(on_scannet(root, val=[leak], score_training_scenes=True), "spformer_5")["sources"][0]["data"]
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"prest": "paper"}, "prest: no such setting; did you mean preset"),
        ({"prest": None}, "prest: no such setting"),
        ({"preset": "papre"}, "preset: Input should be"),
        ({"data": {"scannet": {"fodler": "x"}}}, "data.scannet.fodler: .* data.scannet.folder"),
        ({"overrides": {"decoder.layres": 3}}, "decoder.layres: .* decoder.layers"),
        ({"overrides": {"training": {"epochs": 0}}}, "training.epochs: .* greater than 0"),
        ({"overrides": {"decoder.heads": 5}}, "must divide"),
        ({"overrides": {"queryformer.decoder.layers": 3}}, "decoder.layers: no such setting"),
        ({"overrides": {"queryformer.decoder.queries": 300}}, "nor fall below queries"),
        ({"data": {"s3dis": {"url": "http://127.0.0.1/a.zip"}}}, "data.s3dis: .*set accept_terms"),
        ({"data": {"scannet": {"folder": "a", "archive": "b"}}}, "only one of"),
        ({"data": {"scannet": {"test_scores": {"mAP": 0.549}}}}, "in percent"),
        ({"overrides": {"spformer.inference.queries": 9}}, "queries are learned"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"data": {"scannet": {"folder": "x"}}}, "screen or paper"),
        ({"preset": "Paper"}, "(?s)data.scannet.folder: .*data.scannet.url: .*accept_terms.*data.s3dis.archive"),
        ({"preset": "screen", "data": {"scannet": {"folder": "x"}}}, "lacks 4540 files: .*scene0000_00"),
    ],
)
def test_a_mistake_names_its_key(config, message):
    with pytest.raises(InputError, match=message):
        Plan(config)


def test_only_paper_waits_for_the_preflight(raw_rooms):
    for preset in ("paper", "screen"):
        plan = on_scannet(raw_rooms, preset)
        training = next(name for name, job in plan.graph.jobs.items() if job.stage == "train")
        assert any(plan.jobs.trials[training] in path for path in plan.needs(training)) == (preset == "paper")
        assert len(plan.jobs.trials) == sum(job.stage in ("pretrain", "train") for job in plan.graph.jobs.values())


def test_scene_lists_as_users_save_them(tmp_path):
    (tmp_path / "list.txt").write_bytes('\ufeff# mine\r\n"scene0001_00",\r\n\r\n scene0000_00 \r\n'.encode())
    assert read_names(tmp_path / "list.txt") == NAMES[:2]
    (tmp_path / "list.txt").write_text("../scene0000_00")
    with pytest.raises(InputError, match=r"list.txt: not a scene name"):
        read_names(tmp_path / "list.txt")


def test_jobs_fit_the_machine():
    assert Machine(cpus=2, gpus=0, preset=Preset(cpu_threads=1)).resources("train") == {"cpus": 1}
    assert Machine(cpus=2, gpus=0, preset=Preset()).resources("train") == {"cpus": 2}
    assert Machine(cpus=16, gpus=1, preset=Preset(cpu_threads=1)).resources("train") == {"gpu": 1}
    assert Machine(cpus=16, gpus=1, preset=Preset()).resources("score") == {"cpus": 1}
    assert Machine(cpus=16, gpus=2, preset=Preset()).resources("timing") == {"cpus": 16, "gpu": 2, "downloads": 1}


def test_overrides_that_do_not_suit_rooms_stop_only_its_target():
    plan = Plan({"overrides": {"training.frozen_views": 1}})
    assert plan.outputs("all_tables")
    with pytest.raises(InputError, match="cannot be frozen"):
        plan.outputs("rooms")
