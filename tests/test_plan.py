"""Configuration, table rows, and what reruns after a change."""

import shutil
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest
import yaml

from superseg.pipeline import sources
from superseg.pipeline.datasets.scannet_layout import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.files import write_json
from superseg.pipeline.flatten import flatten
from superseg.pipeline.tables.csv_files import figure_rows
from superseg.workflow.config import HERE, Preset
from superseg.workflow.forecast import Forecast
from superseg.workflow.plan import STORE, Plan
from superseg.workflow.scene_lists import read_names
from superseg.workflow.scheduling import Machine

NAMES = [f"scene{number:04}_00" for number in range(6)]
AFTER_TRAINING = {"predict", "dbscan", "score", "table"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stages(plan, but=None):
    """How many jobs of each stage the ablation tables need, leaving out those that plan `but` has too."""
    tables = [plan.views[name].jobs[0] for name, sheet in plan.sheets.items() if not sheet.benchmark]
    return Counter(job.partition("/")[0] for job in plan.graph.pending(tables) if not but or job not in but.graph.jobs)


def edit_module(module, edit, tmp_path, monkeypatch):
    locate, copy = sources._path, tmp_path / "edited.py"
    copy.write_text(f"{locate(f'superseg.{module}').read_text()}\n{edit}\n")
    monkeypatch.setattr(sources, "_path", lambda name: copy if name == f"superseg.{module}" else locate(name))
    monkeypatch.setattr(sources, "_parse", sources.cache(sources._parse.__wrapped__))
    monkeypatch.setattr("superseg.workflow.graph.stage_digest", sources.cache(sources.stage_digest.__wrapped__))


def on_scannet(folder, preset="paper", train=NAMES[:4], val=NAMES[4:], **data):
    return Plan({"preset": preset, "data": {"scannet": {"folder": folder, "train": train, "val": val}, **data}})


def sheet(plan, name):
    return next(job for job in plan.graph.jobs.values() if job.label == name).settings["sheet"]


def test_rows_share_30_trainings_and_three_backbones():
    plan = Plan({})
    assert [len(s.lines) for s in plan.sheets.values() if not s.benchmark] == [4, 5, 7, 5, 6, 6, 7, 2]
    assert [stages(plan)[stage] for stage in ("pretrain", "train", "predict", "dbscan")] == [3, 30, 30, 4]
    assert sum(job.stage == "train" for job in plan.graph.jobs.values()) == 48
    assert all(len(plan.jobs.dataset(name).scored) >= 50 for name in ("scannet", "s3dis"))


def test_mask3d_and_queryformer_follow_their_published_recipes(raw_rooms, raw_offices):
    with pytest.raises(InputError, match=r"lacks \d+ rooms: Area_1_WC_1, .* data.s3dis.subset"):
        on_scannet(raw_rooms, s3dis={"folder": raw_offices})
    plan = on_scannet(raw_rooms, s3dis={"folder": raw_offices, "subset": True})
    jobs = {(job.stage, job.label): flatten(job.settings) for job in plan.graph.jobs.values()}
    shared = {
        "input": {"voxel_size": 0.02, "voxel_features": "first", "coordinates": False},
        "backbone": {
            "stem_size": 5, "stem_width": 32, "down_widths": [32, 64, 128, 256], "down_blocks": [2, 3, 4, 6],
            "up_widths": [256, 128, 96, 96], "up_blocks": [2, 2, 2, 2],
        },
        "decoder": {
            "queries": 100, "width": 128, "heads": 8, "hidden": 1024, "passes": 3, "cluster_passes": 2,
            "sampled_keys": [200, 800, 3200, 12800], "seeds": [512, 196], "denoising_copies": 3,
            "denoising_deviation": 0.05,
        },
        "loss": {
            "dice": 2, "bce": 5, "classification": 2, "offset": 3, "score": 2, "contrastive": 2, "no_object": 0.1,
            "match_radius": 0.6, "temperature": 0.5, "sum_over_batch": True,
        },
        "augmentation": {
            "flip": True, "flip_y": True, "shift": True, "scale": 0.1, "rotate": True, "brightness": 0.2,
            "contrast": 0.2, "rgb_shift": 20, "elastic": [[0.2, 0.4], [0.8, 1.6]], "elastic_probability": 0.95,
        },
        "training": {"learning_rate": 1e-4, "decay": "one_cycle", "start": "scratch", "weight_decay": 0.01},
    }  # fmt: skip
    own = {
        "queryformer": {"training.epochs": 600, "training.batch_size": 5, "decoder.qim": True},
        "mask3d": {"decoder.qim": False, "decoder.cluster_layer": False, "decoder.denoising": False},
        "queryformer_4 row 1, S3DIS area5": {
            "training.epochs": 1001,
            "training.batch_size": 4,
            "augmentation.crop_metres": 6,
        },
    }
    for label, values in own.items():
        assert (flatten(shared) | values).items() <= jobs["train", label].items()
    assert [jobs["dbscan", f"queryformer_4 row 2, {name}"]["eps"] for name in ("ScanNetV2 val", "S3DIS area5")] == [
        0.95,
        0.6,
    ]
    assert plan.jobs.dataset("s3dis").scored == ["Area_5_office_1", "Area_5_office_2"]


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


def test_the_paper_preset_is_the_published_recipe(raw_rooms):
    plan = on_scannet(raw_rooms)
    jobs = {job.stage: job.settings for job in plan.graph.jobs.values() if job.label == "spformer"}
    resolved = flatten(jobs["train"] | jobs["predict"])
    published = {
        "data": "ScanNetV2",
        "seed": 1999,
        "class_ids": [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 24, 28, 33, 34, 36, 39],
        "superpoints": {"threshold": 0.01, "min_points": 20},
        "input": {
            "voxel_size": 1 / 50, "voxel_features": "mean", "colour_mean": [127.5 / 255] * 3,
            "colour_deviation": [127.5 / 255] * 3, "coordinates": True, "background_labels": None,
        },
        "augmentation": {
            "jitter": 0.1, "flip": True, "rotate": True, "colour_shift": 0.1, "max_points": 250_000,
            "crop_voxels": 512, "elastic": [[6 / 50, 40 / 50], [20 / 50, 160 / 50]], "elastic_probability": 1,
            "elastic_spacing": 2, "elastic_moves_points": False, "flip_y": False, "scale": 0, "tilt": 0,
            "shift": False, "brightness": 0, "contrast": 0, "rgb_shift": 0, "crop_metres": None,
        },
        "backbone": {"kind": "unet", "widths": [32, 64, 96, 128, 160], "blocks": 2},
        "decoder": {
            "layers": 6, "queries": 400, "width": 256, "heads": 8, "hidden": 1024, "superpoint_pooling": True,
            "matching": "mask", "score_branch": True, "attention_mask": True, "position_encoding": False,
            "cross_attention_first": True, "cross_attention_norm": False, "projection_norm": True,
            "mask_query_norm": True, "score_sigmoid": False, "kind": "spformer",
        },
        "loss": {
            "classification": 0.5, "bce": 1, "dice": 1, "focal": 0, "score": 0.5, "no_object": 0.1,
            "iterative_prediction": True, "dice_numerator_offset": 1, "sum_last_dice": True, "score_error": "squared",
            "focal_alpha": 0.25, "focal_gamma": 2, "box_l1": 1, "box_giou": 1, "sum_over_batch": False,
            "score_min_iou": 0.5,
            "offset": 3, "contrastive": 2, "temperature": 0.5, "match_radius": 0.6,  # SPFormer has no such terms
        },
        "training": {
            "epochs": 512, "batch_size": 4, "learning_rate": 1e-4, "weight_decay": 0.05, "decay": "polynomial",
            "accumulation": 1,
            "power": 0.9, "clip_norm": None, "start": "pretrained", "frozen_views": 0,
            "mixed_precision": True,  # a departure, which tables list whenever a GPU made use of it
        },
        "inference": {
            "top_k": 100, "min_points": 101, "one_class_per_query": False, "cube_root": False,
            "mask_score_over": "tokens", "queries": None,
        },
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
        ("model.loss", "# A comment", set()),
        ("pipeline.tracking", "x = 1", set()),
        ("pipeline.tables.rendering", "x = 1", {"table"}),
        ("pipeline.scoring.metrics", "x = 1", {"score", "table"}),
        ("pipeline.dbscan", "x = 1", {"dbscan", "score", "table"}),
        ("model.instances", "x = 1", AFTER_TRAINING),
        ("model.spformer", "x = 1", {"train"} | AFTER_TRAINING),
        ("model.loss", "x = 1", {"train"} | AFTER_TRAINING),
        ("model.sparse.kernels", "x = 1", {"pretrain", "encode", "train", "layer_cost"} | AFTER_TRAINING),
    ],
)
def test_a_code_change_reruns_what_depends_on_it(module, edit, rerun, tmp_path, monkeypatch):
    before = Plan({})
    edit_module(module, edit, tmp_path, monkeypatch)
    assert stages(Plan({}), but=before).keys() == rerun


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("docs/checks/*.yaml")), ids=lambda p: p.stem)
def test_each_documented_check_can_be_planned(path, real_data):
    config = yaml.safe_load(path.read_text())
    for key, folder in (("scannet", "scannet"), ("own", "labelled_clouds")):
        config.get("data", {}).get(key, {})["folder"] = str(real_data / folder)
    assert Plan(config).outputs("queryformer")


def test_data_is_known_by_its_contents(raw_rooms, tmp_path):
    before, moved = on_scannet(raw_rooms), shutil.copytree(raw_rooms, tmp_path / "moved")
    assert not stages(on_scannet(moved, train=NAMES[3::-1]), but=before)
    for name, rerun in ((NAMES[5], set()), (NAMES[0], {"pretrain", "train"})):
        with scan_files(moved, name)[2].open("a") as file:
            file.write(" ")
        assert stages(on_scannet(moved), but=before).keys() == {"prepare"} | rerun | AFTER_TRAINING


def test_no_backbone_or_training_of_any_fold_saw_a_scored_scene():
    jobs, folds = Plan({}).graph.jobs, set()

    def seen(ids):
        inputs = (seen(sources) for name in ids for sources in jobs[name].inputs.values())
        return set().union(*(jobs[name].settings.get("names", []) for name in ids), *inputs)

    for job in (job for job in jobs.values() if job.stage == "predict"):
        (training,), scored = job.inputs["model"], seen(job.inputs["scenes"])
        assert seen(jobs[training].inputs["backbone"]) == seen([training]) and not seen([training]) & scored
        if areas := {name[:6] for name in scored if name.startswith("Area")}:
            assert len(areas) == 1 and len({name[:6] for name in seen([training])} - areas) == 5
            folds.add((jobs[training].settings["backbone"]["kind"], *areas))
    assert len(folds) == 12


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


def test_a_new_seed_trains_alone_and_after_every_first_seed_and_references_go_first():
    one, two = Plan({}), Plan({"seeds": [1999, 5]})
    trainings = {name: job for name, job in two.graph.jobs.items() if job.stage == "train"}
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


def test_every_published_value_is_in_its_cell(real_data):
    published = pd.read_csv(real_data.parent / "reference/paper-tables.csv")
    sheets = Plan({}).sheets.values()
    ours = pd.concat(pd.DataFrame([*figure_rows(s)][1:], columns=next(figure_rows(s))) for s in sheets)
    joined = published.merge(ours, "left", list(published)[:7])
    assert len(joined) == len(published) and joined["value_x"].tolist() == joined["published"].tolist()


def test_each_claim_is_the_difference_in_its_table():
    claims = [(sheet, claim) for sheet in Plan({}).sheets.values() for claim in sheet.claims]
    for sheet, claim in claims:
        row, over = (sheet.lines[n].entries[claim.source].published[claim.metric] for n in (claim.row, claim.over))
        assert row - over == pytest.approx(claim.size), claim
    assert len(claims) == 41


@pytest.mark.parametrize(
    ("config", "judged"),
    [
        ({}, True),
        ({"overrides": {"training": {"accumulation": 2, "mixed_precision": False}}}, True),
        ({"overrides": {"training.epochs": 5}}, False),
        ({"overrides": {"pretraining.epochs": 5}}, False),
        ({"preset": "screen"}, False),
        ({"val": ["scene0011_00"]}, False),
    ],
)
def test_only_the_published_recipe_on_all_the_data_judges_the_paper(config, judged):
    scannet = {"url": "http://127.0.0.1/", "accept_terms": True, "val": config.pop("val", None)}
    lines = Plan({"preset": "paper", "data": {"scannet": scannet}} | config).sheets["spformer_6"].lines
    assert {line.entries[0].as_published for line in lines} == {judged}


def test_the_servers_scores_fill_the_test_row():
    scannet = {"url": "http://127.0.0.1/", "accept_terms": True, "test_scores": {"mAP": 55.1, "AP_bed": 60}}
    rows = [*figure_rows(Plan({"preset": "paper", "data": {"scannet": scannet}}).sheets["spformer_1"])]
    assert rows[1][5:8] + rows[1][10:13] == ("test", "mAP", 55.1, 54.9, "paper", "the benchmark's server")


def finish(plan, target):
    """Writes the records of a run in which each job took an hour."""
    for name in plan.graph.pending(plan.views[target].jobs):
        record = {"version": 1, "id": name, **asdict(plan.graph.jobs[name]), "started": 0, "finished": 3600}
        write_json(STORE / name / "record.json", record)


@pytest.mark.parametrize(("module", "repeated"), [("model.loss", 4), ("pipeline.superpoints", 5)])
def test_a_code_change_asks_before_it_repeats_trainings(module, repeated, raw_rooms, tmp_path, monkeypatch):
    def plan(**config):
        return Plan(
            {"preset": "screen", "data": {"scannet": {"folder": raw_rooms, "train": NAMES[:4], "val": NAMES[4:]}}}
            | config
        )

    def would_train(plan):
        return [job for job in plan.graph.pending(plan.views["spformer_5"].jobs) if "train/" in job]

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
