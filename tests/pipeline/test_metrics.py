"""ScanNet's AP, and `superseg score`."""

import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.cli import main
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.inference.predictions import Prediction, read_predictions, write_predictions
from superseg.pipeline.io.parquet import write_table
from superseg.pipeline.scoring.metrics import summarise
from superseg.pipeline.scoring.outcomes import outcomes
from superseg.pipeline.scoring.overlaps import Overlaps, measure_overlaps, read_overlaps, write_overlaps
from superseg.pipeline.scoring.precision import average_precision, detections
from superseg.pipeline.settings import Scoring

from ..oracle import FOLDER


def write_submission(folder, scenes):
    for name in ("gt", "predictions/masks"):
        (folder / name).mkdir(parents=True)
    for name, (truth, masks, labels, scores) in scenes.items():
        (folder / "gt" / f"{name}.txt").write_text("".join(f"{value}\n" for value in truth))
        lines = []
        for index, (mask, label, score) in enumerate(zip(masks, labels, scores)):
            (folder / f"predictions/masks/{name}_{index}.txt").write_text("".join(np.where(mask, "1\n", "0\n")))
            lines.append(f"masks/{name}_{index}.txt {label} {score}\n")
        (folder / "predictions" / f"{name}.txt").write_text("".join(lines))


def score(folder):
    arguments = ["score", f"{folder}/predictions", "--gt", f"{folder}/gt", "--json", f"{folder}/scores.json"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.output if result.exit_code else json.loads((folder / "scores.json").read_text())


def test_ap_matches_the_benchmark(tmp_path):
    arrays, expected = np.load(FOLDER / "scannet_ap.npz"), pd.read_csv(FOLDER / "scannet_ap.csv", index_col="class")
    parts = ("gt", "masks", "labels", "scores")
    write_submission(tmp_path, {f"case{n}": [arrays[f"case{n:02}/{part}"] for part in parts] for n in range(14)})
    found = score(tmp_path)
    for ours, theirs in {"mAP": "ap", "AP50": "ap50", "AP25": "ap25"}.items():
        per_class = np.array([found["classes"][name][ours] for name in expected.index], float)
        np.testing.assert_allclose(per_class / 100, expected[theirs], rtol=0, atol=1e-9)
        assert found[ours] / 100 == pytest.approx(expected[theirs].mean(), abs=1e-9)


def at_quarter_iou(shared, confidences):
    """Detections at IoU 0.25 of chairs, against two true chairs of 200 points."""
    scene = Overlaps(
        np.full(len(shared), 5), np.array(confidences), np.array([5, 5]), np.array([200, 200]), np.array(shared)
    )
    found = detections(scene)
    return sorted(found[found["threshold"] == 9][["confidence", "true"]].tolist())


def test_a_repeat_stays_free_for_the_next_instance_and_order_matters():
    only_first, both = [200, 0, 0], [200, 200, 0]
    assert at_quarter_iou([only_first, both], [0.6, 0.9]) == [(0.6, False), (0.9, True), (0.9, True)]
    assert at_quarter_iou([both, only_first], [0.9, 0.6]) == [(0.6, False), (0.9, True)]


@given(random=st.integers(0, 999).map(np.random.default_rng), count=st.integers(0, 6), voxels=st.booleans())
def test_token_masks_score_as_point_masks_do_and_survive_their_files(random, count, voxels, tmp_path_factory):
    token, folder = random.integers(0, 11, 3000, np.int32), tmp_path_factory.mktemp("stored")
    truth, labels = np.where(random.random(3000) < 0.9, token // 4, -1), np.array([5, 5, 7])
    masks = (np.arange(11) // 4 == random.integers(0, 3, (count, 1))) ^ (random.random((count, 11)) < 0.1)
    made = Prediction(random.choice(labels, count), random.random(count, np.float32), masks, token if voxels else None)
    write_predictions(folder / "p.parquet", {"a": made})
    ((_, read),) = read_predictions(folder / "p.parquet")
    assert all(map(np.array_equal, read, made))

    write_overlaps(folder / "o.parquet", {"a": measure_overlaps(read, token, truth, labels)})
    stored = read_overlaps(folder / "o.parquet")["a"]
    by_point = measure_overlaps(made._replace(masks=masks[:, token]), np.arange(3000), truth, labels)
    assert all(map(np.array_equal, stored, by_point))
    np.testing.assert_array_equal(
        *(average_precision([scene], list(CLASSES), np.ones((1, 1))) for scene in (stored, by_point))
    )


@pytest.fixture
def perfect(tmp_path):
    truth = np.repeat([5001, 7002, 0], 150)
    write_submission(tmp_path, {"a": (truth, [truth == 5001, truth == 7002], [5, 7], [0.9, 0.8])})
    return tmp_path


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n\n  \n"),
        lambda text: text.replace(" ", " \t").replace("/", "\\").rstrip(),
        lambda text: text if "/" in text else text.replace("\n", ".000e+00\n"),
    ],
)
def test_files_as_users_save_them(edit, perfect):
    for path in perfect.rglob("*.txt"):
        path.write_bytes(edit(path.read_text()).encode())
    assert score(perfect)["mAP"] == 100


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("predictions/a.txt", "masks/a_0.txt 5", "a.txt: line 1 is not"),
        ("predictions/a.txt", "masks/a_0.txt 5 nan", "finite confidence"),
        ("predictions/a.txt", "../gt/a.txt 5 1", "outside the folder"),
        ("predictions/a.txt", "masks/gone.txt 5 1", "gone.txt"),
        ("predictions/a.txt", "masks/a_0.txt 5 1\nmasks/a_0.txt 7 1", "line 2 names"),
        ("predictions/masks/a_0.txt", "1\n0\n", "a_0.txt: 2 values"),
        ("predictions/masks/a_0.txt", "0.5\n" * 450, "a_0.txt"),
        ("predictions/b.txt", "", "no ground truth for b"),
        ("gt/a.txt", "", "a.txt"),
        ("gt/a.txt", "5\n" * 450, "no instance of a scored class"),
        ("gt/a.txt", "1163001\n" * 450, "a.txt: NYU40 has no id 1163. Choose the dataset's with --classes"),
        ("predictions/a.txt", "masks/a_0.txt 1163 1", "a.txt: NYU40 has no id 1163"),
    ],
    ids=range(12),
)
def test_bad_input_names_its_file(file, text, message, perfect):
    (perfect / file).write_text(text)
    assert message in score(perfect)


@pytest.mark.parametrize("classes", ["scannet200", "mine.yaml"])
def test_other_sets_of_classes_and_ids_that_are_skipped(classes, tmp_path, elsewhere):
    truth = np.repeat([2001, 4002, 5003, 1163004], 200)
    write_submission(tmp_path, {"a": (truth, [truth == 4002, truth == 5003, truth == 2001], [4, 5, 1], [1, 1, 1])})
    (tmp_path / "mine.yaml").write_text("2: chair\n4: table\n5: door\n1163: object\n")
    result = CliRunner().invoke(
        main, ["score", "predictions", "--gt", "gt", "--classes", classes, "--json", "out.json"]
    )
    scores = json.loads((tmp_path / "out.json").read_text())
    assert (scores["mAP"], scores["classes"]["door"]["mAP"], scores["skipped"]) == (50, 100, {"1": 1})
    assert re.search(r"Skipped 1 of 3 predictions: the \w+ ids 1 are not scored", result.output)


def test_overlaps_that_were_stored_without_won_points_still_score(tmp_path):
    columns = {
        "labels": [[5]],
        "confidences": [[0.9]],
        "true_labels": [[5]],
        "true_sizes": [[200]],
        "shared": [[180, 0]],
    }
    write_table(tmp_path / "o.parquet", pa.table({"scene": ["a"], **columns, "box_iou": [[1.0]]}), "overlaps")
    scores = summarise([*read_overlaps(tmp_path / "o.parquet").values()], Scoring(classes=CLASSES))
    assert (scores["AP50"], scores["box_AP50"]) == (100, 100)


def test_each_object_is_found_missed_merged_split_or_of_the_wrong_class():
    truth = np.repeat(np.arange(6), 100)
    spans = [(0, 100, 5, 0.9), (100, 200, 7, 0.9), (100, 200, 5, 0.5), (200, 400, 5, 0.9)]
    spans += [(400, 445, 5, 0.9), (445, 490, 5, 0.8), (500, 600, 5, 0.05)]
    starts, ends, labels, confidences = np.array(spans).T
    masks = (np.arange(600) >= starts[:, None]) & (np.arange(600) < ends[:, None])
    scene = measure_overlaps(Prediction(labels, confidences, masks), np.arange(600), truth, np.full(6, 5))
    expected = [("found", 0), ("wrong class", 1), ("merged", 3), ("merged", 3), ("split", 4), ("missed", None)]
    assert outcomes(scene, 0.1) == expected
