"""Configuration, table rows, and what reruns after a change."""

import shutil
from collections import Counter

import pytest
import yaml

from superseg.pipeline.datasets.scannet_layout import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.flatten import flatten
from superseg.workflow import sources
from superseg.workflow.config import HERE, Preset
from superseg.workflow.data import read_names
from superseg.workflow.plan import Plan
from superseg.workflow.scheduling import Machine

NAMES = [f"scene{number:04}_00" for number in range(6)]
AFTER_TRAINING = {"predict", "score", "table"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stages(plan, but=None):
    """How many jobs each stage has, leaving out the preflight's and those that plan `but` has too."""
    jobs = [job for name, job in plan.graph.jobs.items() if not but or name not in but.graph.jobs]
    return Counter(job.stage for job in jobs if job.stage not in ("trial", "costs"))


def on_scannet(folder, preset="paper", train=NAMES[:4], val=NAMES[4:], **data):
    return Plan({"preset": preset, "data": {"scannet": {"folder": folder, "train": train, "val": val}, **data}})


def sheet(plan, name):
    return next(job for job in plan.graph.jobs.values() if job.label == name).settings["sheet"]


def test_21_rows_share_18_trainings_and_one_backbone():
    plan = Plan({})
    assert sum(len(sheet(plan, f"spformer_{number}")["lines"]) for number in (5, 6, 7, 8)) == 21
    assert (stages(plan)["train"], stages(plan)["pretrain"]) == (18, 1)
    assert len(plan.graph.dataset.splits["val"]) >= 50


def test_the_paper_preset_is_the_published_recipe(raw_rooms):
    plan = on_scannet(raw_rooms)
    jobs = {job.stage: job.settings for job in plan.graph.jobs.values() if job.label == "SPFormer"}
    resolved = flatten(jobs["train"] | jobs["predict"])
    published = {
        "data": "ScanNet v2",
        "seed": 1999,
        "class_ids": [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 24, 28, 33, 34, 36, 39],
        "superpoints": {"threshold": 0.01, "min_points": 20},
        "input": {"voxel_size": 1 / 50},
        "augmentation": {
            "jitter": 0.1, "flip": True, "rotate": True, "colour_shift": 0.1, "max_points": 250_000,
            "crop_voxels": 512, "elastic": [[6 / 50, 40 / 50], [20 / 50, 160 / 50]],
        },
        "backbone": {"widths": [32, 64, 96, 128, 160], "blocks": 2},
        "decoder": {
            "layers": 6, "queries": 400, "width": 256, "heads": 8, "hidden": 1024, "superpoint_pooling": True,
            "matching": "mask", "score_branch": True, "attention_mask": True, "position_encoding": False,
            "cross_attention_first": True, "cross_attention_norm": False, "projection_norm": True,
            "mask_query_norm": True, "score_sigmoid": False,
        },
        "loss": {
            "classification": 0.5, "bce": 1, "dice": 1, "focal": 0, "score": 0.5, "no_object": 0.1,
            "iterative_prediction": True, "dice_numerator_offset": 1, "sum_last_dice": True, "score_error": "squared",
            "focal_alpha": 0.25, "focal_gamma": 2, "box_l1": 1, "box_giou": 1,
        },
        "training": {
            "epochs": 512, "batch_size": 4, "learning_rate": 1e-4, "weight_decay": 0.05, "decay": "polynomial",
            "power": 0.9, "clip_norm": None, "start": "pretrained", "frozen_views": 0,
            "mixed_precision": True,  # a departure, which tables list whenever a GPU made use of it
        },
        "inference": {"top_k": 100, "min_points": 101, "one_class_per_query": False, "cube_root": False},
    }  # fmt: skip
    assert resolved == flatten(published)


def test_the_official_splits():
    train, val = (read_names(HERE / "splits" / f"scannetv2_{split}.txt") for split in ("train", "val"))
    assert (len(train), len(val), len({name[:9] for name in train} & {name[:9] for name in val})) == (1201, 312, 0)


@pytest.mark.parametrize(
    ("config", "rerun"),
    [
        ({"tracking": {"uri": "sqlite:///other.db"}}, set()),
        ({"overrides": {"inference.top_k": 50}}, AFTER_TRAINING),
        ({"overrides": {"loss": {"no_object": 0.2}}}, {"train"} | AFTER_TRAINING),
        ({"seeds": [1999, 1]}, {"train"} | AFTER_TRAINING),
        ({"overrides": {"superpoints.min_points": 9}}, {"prepare", "pretrain", "encode", "train"} | AFTER_TRAINING),
        ({"overrides": {"pretraining.epochs": 1}}, {"pretrain", "encode", "train"} | AFTER_TRAINING),
        ({"data": {"rooms": {"val": 70}}}, {"generate", "prepare"} | AFTER_TRAINING),
    ],
)
def test_a_setting_reruns_what_depends_on_it(config, rerun):
    assert stages(Plan(config), but=Plan({})).keys() == rerun


@pytest.mark.parametrize(
    ("module", "edit", "rerun"),
    [
        ("model.loss", "# A comment", set()),
        ("pipeline.tracking", "x = 1", set()),
        ("pipeline.rendering", "x = 1", {"table"}),
        ("pipeline.metrics", "x = 1", {"score", "table"}),
        ("model.instances", "x = 1", AFTER_TRAINING),
        ("model.spformer", "x = 1", {"train"} | AFTER_TRAINING),
        ("model.loss", "x = 1", {"train"} | AFTER_TRAINING),
        ("model.sparse.kernels", "x = 1", {"pretrain", "encode", "train"} | AFTER_TRAINING),
    ],
)
def test_a_code_change_reruns_what_depends_on_it(module, edit, rerun, tmp_path, monkeypatch):
    before, locate, copy = Plan({}), sources._path, tmp_path / "edited.py"
    copy.write_text(f"{locate(f'superseg.{module}').read_text()}\n{edit}\n")
    monkeypatch.setattr(sources, "_path", lambda name: copy if name == f"superseg.{module}" else locate(name))
    monkeypatch.setattr(sources, "_parse", sources.cache(sources._parse.__wrapped__))
    monkeypatch.setattr("superseg.workflow.jobs.stage_digest", sources.cache(sources.stage_digest.__wrapped__))
    assert stages(Plan({}), but=before).keys() == rerun


def test_data_is_known_by_its_contents(raw_rooms, tmp_path):
    before, moved = on_scannet(raw_rooms), shutil.copytree(raw_rooms, tmp_path / "moved")
    assert not stages(on_scannet(moved, train=NAMES[3::-1]), but=before)
    for name, rerun in ((NAMES[5], set()), (NAMES[0], {"pretrain", "train"})):
        with scan_files(moved, name)[2].open("a") as file:
            file.write(" ")
        assert stages(on_scannet(moved), but=before).keys() == {"prepare"} | rerun | AFTER_TRAINING


def test_no_training_is_downstream_of_a_validation_scene():
    plan = Plan({})

    def scenes_seen(name):
        job = plan.graph.jobs[name]
        return set(job.settings.get("names", [])).union(*(scenes_seen(n) for ids in job.inputs.values() for n in ids))

    trainings = [name for name, job in plan.graph.jobs.items() if job.stage == "train"]
    assert all(scenes_seen(name) == set(plan.graph.dataset.splits["train"]) for name in trainings)


@pytest.mark.parametrize("leak", [NAMES[0], "scene0000_01", "copy"])
def test_scoring_a_training_room_must_be_asked_for_and_is_labelled(leak, raw_rooms, tmp_path):
    root = shutil.copytree(raw_rooms, tmp_path / "raw")
    (root / "scans" / leak).mkdir(exist_ok=True)
    for source, target in zip(scan_files(raw_rooms, NAMES[5 if leak == "scene0000_01" else 0]), scan_files(root, leak)):
        shutil.copy(source, target)
    with pytest.raises(InputError, match=f"also trained on: {leak}"):
        on_scannet(root, val=[leak])
    assert (
        "scored on training rooms"
        in sheet(on_scannet(root, val=[leak], score_training_scenes=True), "spformer_5")["data"]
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
        ({"seeds": [1, 1]}, "listed twice"),
        ({"data": {"scannet": {"folder": "x"}}}, "screen or paper"),
        ({"preset": "paper"}, "set data.scannet.folder"),
        ({"preset": "screen", "data": {"scannet": {"folder": "x"}}}, "lacks 4540 files: .*scene0000_00"),
    ],
)
def test_a_mistake_names_its_key(config, message):
    with pytest.raises(InputError, match=message):
        Plan(config)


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


def test_only_paper_waits_for_the_preflight(raw_rooms):
    for preset in ("paper", "screen"):
        plan = on_scannet(raw_rooms, preset)
        training = next(name for name, job in plan.graph.jobs.items() if job.stage == "train")
        assert any(plan.costs in path for path in plan.needs(training)) == (preset == "paper")
        assert len(plan.graph.trials) == stages(plan)["train"] + stages(plan)["pretrain"]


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
