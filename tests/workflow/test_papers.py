"""The planned recipes, splits, values and claims are the papers'."""

import math

import pandas as pd
import pytest

from superseg.pipeline.datasets.spec import official_names
from superseg.pipeline.errors import InputError
from superseg.pipeline.flatten import flatten
from superseg.pipeline.tables.csv_files import effect_rows, figure_rows
from superseg.pipeline.tables.markdown import markdown
from superseg.pipeline.tables.sheet import Effect
from superseg.pipeline.tables.verdicts import judge
from superseg.workflow.planner.plan import Plan

from ..plans import on_scannet

pytestmark = pytest.mark.usefixtures("elsewhere")


def test_mask3d_and_queryformer_follow_their_published_recipes(raw_rooms, raw_offices):
    with pytest.raises(InputError, match=r"lacks \d+ rooms: Area_1_WC_1, .* data.s3dis.subset"):
        on_scannet(raw_rooms, s3dis={"folder": raw_offices})
    plan = on_scannet(raw_rooms, s3dis={"folder": raw_offices, "subset": True})
    jobs = {(job.stage, job.label): flatten(job.settings) for job in plan.graph.jobs.values()}
    shared = {
        "input": {"voxel_size": 0.02, "voxel_features": "first", "features": ["colour"]},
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


def test_the_paper_preset_is_the_published_recipe(raw_rooms):
    plan = on_scannet(raw_rooms)
    jobs = {job.stage: job.settings for job in plan.graph.jobs.values() if job.label == "spformer"}
    resolved = flatten(jobs["train"] | jobs["predict"])
    published = {
        "data": "ScanNetV2",
        "seed": 1999,
        "class_ids": [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 24, 28, 33, 34, 36, 39],
        "superpoints": {"threshold": 0.01, "min_points": 20, "from_dataset": False},
        "input": {
            "voxel_size": 1 / 50, "voxel_features": "mean", "colour_mean": [127.5 / 255] * 3,
            "colour_deviation": [127.5 / 255] * 3, "features": ["colour", "position"], "background_labels": None,
            "grid": "scene", "pooling": "points", "targets": "majority", "interleave": 1, "colours_from_data": False,
        },
        "augmentation": {
            "jitter": 0.1, "flip": True, "rotate": True, "colour_shift": 0.1, "max_points": 250_000,
            "crop_voxels": 512, "elastic": [[6 / 50, 40 / 50], [20 / 50, 160 / 50]], "elastic_probability": 1,
            "elastic_spacing": 2, "elastic_moves_points": False, "flip_y": False, "scale": 0, "tilt": 0,
            "shift": False, "brightness": 0, "contrast": 0, "rgb_shift": 0, "crop_metres": None,
            "crop_min_points": 20_000,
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
            "score_min_iou": 0.5, "kind": "set",
            "offset": 3, "contrastive": 2, "temperature": 0.5, "match_radius": 0.6,  # SPFormer has no such terms
        },
        "training": {
            "epochs": 512, "batch_size": 4, "learning_rate": 1e-4, "weight_decay": 0.05, "decay": "polynomial",
            "accumulation": 1, "optimizer": "adamw", "warmup": None, "drop_last": True, "skip_empty": False,
            "power": 0.9, "clip_norm": None, "start": "pretrained", "frozen_views": 0,
            "mixed_precision": True,  # a departure, which tables list whenever a GPU made use of it
        },
        "inference": {
            "top_k": 100, "min_points": 101, "one_class_per_query": False, "cube_root": False,
            "mask_score_over": "tokens", "queries": None, "merge_iou": None, "turns": 1,
        },
    }  # fmt: skip
    assert resolved == flatten(published)


MASK3D = {
    "input": {
        "voxel_size": 0.02, "features": ("colour",), "grid": "scan", "pooling": "voxels", "voxel_features": "first",
        "interleave": 1,
    },
    "augmentation": {
        "jitter": 0, "flip": True, "flip_y": True, "shift": True, "scale": 0.1, "rotate": True,
        "tilt": pytest.approx(math.pi / 24), "elastic": ((0.2, 0.4), (0.8, 1.6)), "elastic_probability": 0.95,
        "elastic_spacing": 1, "elastic_moves_points": True, "colour_shift": 0, "brightness": 0.2, "contrast": 0.2,
        "rgb_shift": 20, "max_points": None, "crop_min_points": 20_000,
    },
    "backbone": {
        "kind": "res16unet", "stem_size": 5, "stem_width": 32, "down_widths": (32, 64, 128, 256),
        "down_blocks": (2, 3, 4, 6), "up_widths": (256, 128, 96, 96), "up_blocks": (2, 2, 2, 2),
    },
    "decoder": {
        "queries": 100, "width": 128, "heads": 8, "hidden": 1024, "passes": 3, "sampled_keys": (200, 800, 3200, 12800),
        "qim": False, "cluster_layer": False, "denoising": False,
    },
    "loss": {
        "classification": 2, "bce": 5, "dice": 2, "focal": 0, "no_object": 0.1, "sum_over_batch": True,
        "dice_numerator_offset": 1, "iterative_prediction": True,
    },
    "training": {
        "start": "scratch", "optimizer": "adamw", "learning_rate": 1e-4, "weight_decay": 0.01, "decay": "one_cycle",
        "warmup": None, "clip_norm": None, "drop_last": False, "skip_empty": True, "frozen_views": 0,
    },
    "inference": {"mask_score_over": "voxels", "min_points": 1, "one_class_per_query": False},
}  # fmt: skip
MASK3D_ON_SCANNET = {
    "superpoints.mesh.from_dataset": True, "decoder.superpoint_pooling": True, "input.targets": "any",
    "input.colour_mean": (0.47793126, 0.43032575, 0.37495989), "input.colours_from_data": False,
    "input.colour_deviation": (0.28344755, 0.27566158, 0.27018971), "augmentation.crop_metres": None,
    "training.epochs": 601, "training.batch_size": 5, "dbscan.eps": 0.95,
}  # fmt: skip
MASK3D_BY_DATASET = {
    "scannet": MASK3D_ON_SCANNET | {"input.background_labels": (1, 2), "inference.top_k": 500},
    "scannet200": MASK3D_ON_SCANNET | {"input.background_labels": (1, 3), "inference.top_k": 750},
    "s3dis": {
        "decoder.superpoint_pooling": False, "input.colours_from_data": True, "input.background_labels": None,
        "augmentation.crop_metres": 6, "training.epochs": 1001, "training.batch_size": 4, "inference.top_k": None,
        "dbscan.eps": 0.6,
    },
}  # fmt: skip


@pytest.mark.parametrize("dataset", MASK3D_BY_DATASET)
def test_mask3d_has_the_releases_values_but_for_a_listed_departure(dataset, raw_rooms):
    plan = on_scannet(raw_rooms)
    resolved = plan.recipes.resolve("queryformer", dataset, plan.methods["mask3d"].set, "")
    ours, release = flatten(resolved.ours.model_dump()), flatten(MASK3D) | MASK3D_BY_DATASET[dataset]
    differing = {key: ours[key] for key, value in release.items() if ours[key] != value}
    assert differing == ({} if dataset == "s3dis" else {"training.epochs": 600})
    assert any("601" in departure for departure in resolved.departures) == bool(differing)


def test_spformer_follows_softgroup_on_s3dis_and_sstnet_in_pretraining(raw_rooms):
    scannet, s3dis = (
        on_scannet(raw_rooms).recipes.resolve("spformer", name, {}, "").ours for name in ("scannet", "s3dis")
    )
    assert s3dis == scannet.model_copy(update={"input": scannet.input.model_copy(update={"interleave": 4})})
    sstnet = {"epochs": 512, "optimizer": "adamw", "learning_rate": 1e-3, "weight_decay": 1e-4, "elastic": False}
    assert sstnet.items() <= dict(scannet.pretraining).items()


def test_the_official_splits():
    train, val = (official_names(f"scannetv2_{split}") for split in ("train", "val"))
    assert (len(train), len(val), len({name[:9] for name in train} & {name[:9] for name in val})) == (1201, 312, 0)


def test_every_published_value_is_in_its_cell(real_data):
    published = pd.read_csv(real_data.parent / "reference/paper-tables.csv")

    def on_the_papers_data(sheet):
        sources = [s.model_copy(update={"dataset": s.published_on or s.dataset}) for s in sheet.sources]
        return sheet.model_copy(update={"sources": sources})

    sheets = [*map(on_the_papers_data, Plan({}).sheets.values())]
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


def test_a_verdict_that_rests_on_our_own_pretraining_is_marked():
    plan = Plan({"preset": "paper", "data": {"scannet": {"url": "http://127.0.0.1/", "accept_terms": True}}})
    for name, marked in (("spformer_6", True), ("queryformer_5", False)):
        sheet = plan.sheets[name]
        where = sheet.claims[0].model_dump(include={"row", "over", "source", "metric"})
        verdict = judge(sheet.claims[0], Effect(difference=9, margin=1, detectable=1, seeds=3, **where), True)
        sheet = sheet.model_copy(update={"verdicts": [verdict]})
        assert markdown(sheet).count("‡") == 2 * marked and [*[*effect_rows(sheet)][-1]][-1] == marked


def test_the_servers_scores_fill_the_test_row():
    scannet = {"url": "http://127.0.0.1/", "accept_terms": True, "test_scores": {"mAP": 55.1, "AP_bed": 60}}
    rows = [*figure_rows(Plan({"preset": "paper", "data": {"scannet": scannet}}).sheets["spformer_1"])]
    assert rows[1][5:8] + rows[1][10:13] == ("test", "mAP", 55.1, 54.9, "paper", "the benchmark's server")
