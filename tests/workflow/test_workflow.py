"""The whole workflow, through Snakemake."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import zipfile
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from superseg.pipeline.api import Model
from superseg.pipeline.inference.predictions import read_predictions
from superseg.pipeline.io.files import file_hash
from superseg.pipeline.jobs.hardware import cpu_name
from superseg.pipeline.tables.sheet import read_sheet
from superseg.pipeline.tracking.sync import MlflowClient

from ..latex import compile_tables, needs_latex
from ..project import MINIMAL, SNAKEFILE, Project, most_at_once, shares_the_run


@shares_the_run
def test_all_tables_are_written_and_summed_up(finished):
    tables = finished.folder / "results/demo/tables"
    frame = pd.concat(pd.read_csv(tables / f"spformer_{number}.csv") for number in (5, 6, 7, 8))
    assert len(frame) == 21 * 3 and frame["value"].between(0, 100).all() and len(finished.records("train")) == 48
    assert set(frame["data"]) == {"generated rooms"} and set(frame["scenes"]) == {2}
    row = frame.query("setting == 'superpoint_pooling=1;matching=box;score_branch=0'")
    assert dict(zip(row["metric"], row["published"])) == {"mAP": 49.9, "AP50": 68.1, "AP25": 78.9}
    for number in (5, 6, 7, 8):
        assert f"SPFormer Table {number}: mAP runs from" in finished.output
        assert "not a reproduction" in (tables / f"spformer_{number}.tex").read_text()
    assert len(list(finished.folder.glob("results/demo/models/*/model.safetensors"))) == 3
    assert len(finished.output.splitlines()) < 150 and "Report   results/demo/report.html" in finished.output
    assert most_at_once(finished.records()) <= os.cpu_count()


@shares_the_run
def test_queryformers_tables(finished):
    def table(number):
        frame = pd.read_csv(finished.folder / f"results/demo/tables/queryformer_{number}.csv")
        assert frame[["value", "published"]].notna().all(axis=None)
        return frame.set_index(["row", "setting", "dataset", "metric"])["value"]

    assert [len(table(number)) for number in (4, 5, 6, 7)] == [36, 18, 35, 6]
    dbscan = table(4)["Mask3D"].xs("generated offices", level="dataset")
    gain = dbscan["queries=100;dbscan=1", "AP25"] - dbscan["queries=100;dbscan=0", "AP25"]
    assert dbscan["queries=100;dbscan=gain", "delta_AP25"] == pytest.approx(gain, abs=1e-3)
    coverage = table(6)["Mask3D"].xs("coverage_rate", level="metric")
    assert 0 < coverage.iloc[0] < coverage.iloc[-1] <= 1
    flops = table(7).xs("GFLOPs", level="metric")
    projections = 2 * 50_000 * 128 * (96 + 2 * 128) / 1e9
    assert projections < flops["QueryFormer"].item() < 0.75 * flops["Mask3D"].item()
    timings = finished.records("layer_cost") + finished.records("timing")
    assert not any(
        t["started"] < r["finished"] and r["started"] < t["finished"]
        for t in timings
        for r in finished.records()
        if r != t
    )


@shares_the_run
def test_the_benchmark_tables(finished):
    frame = pd.concat(map(pd.read_csv, finished.folder.glob("results/demo/tables/*.csv")))
    assert frame.groupby(["paper", "table"]).ngroups == 16
    quoted, ours = frame.query("data == 'quoted from the paper'"), frame.query("seeds > 0")
    assert quoted["value"].isna().all() and quoted["published"].notna().all() and ours["value"].notna().all()
    assert all(ours["dataset"].str.match("generated|unstated")) and not any(
        quoted["dataset"].str.startswith("generated")
    )
    assert set(ours.query("paper == 'SPFormer' and table == 1")["split"]) == {"val"}
    assert set(ours.query("dataset == 'generated offices'")["split"]) == {"area5", "6fold", "6fold_pooled"}
    assert set(ours.query("split == '6fold'")["scenes"]) == {7} and "mAP_head" in set(ours["metric"])

    times = ours.query("paper == 'SPFormer' and table == 4").set_index("metric")["value"]
    assert times.drop("total_ms").sum() == pytest.approx(times["total_ms"], abs=1e-3) and len(times) == 5
    assert f" of {cpu_name()}" in (finished.folder / "results/demo/tables/queryformer_8.md").read_text()
    (tested,) = (record for record in finished.records("predict") if record["label"] == "queryformer_1 row 1")
    stored = read_predictions(finished.folder / "results/store" / tested["id"] / "predictions.parquet")
    assert len(next(stored)[1].query_points) == 36  # 150, scaled
    names = zipfile.ZipFile(finished.folder / "results/demo/submission/spformer_test.zip").namelist()
    assert [name for name in names if not name.startswith("predicted_masks/")] == ["test_room_0000.txt"]


@shares_the_run
def test_the_report_stands_alone(finished):
    page = (finished.folder / "results/demo/report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)', page) and page.count('<h2 id="table-') == 8
    assert page.count("image/jpeg") == 2 * 8 + 9 and not re.search("ScanNet|S3DIS", re.sub(r'"data:[^"]*"', "", page))
    assert "not a reproduction" in page and "Attention masks help" in page


@needs_latex
@shares_the_run
def test_every_latex_file_compiles_and_the_bare_ones_fit_two_columns(finished, tmp_path):
    files = sorted(finished.folder.glob("results/demo/tables/*.tex"))
    bare, full = ([path.read_text() for path in files if (".bare" in path.name) == own] for own in (True, False))
    compile_tables(tmp_path, full)
    assert len(bare) == 16 and not compile_tables(tmp_path, bare, r"\usepackage{booktabs}")


@shares_the_run
def test_a_result_is_marked_alike_in_every_table(finished):
    marks = {}
    for path in finished.folder.glob("results/store/table/*/sheet.json"):
        for entry in (entry for line in read_sheet(path.parent).lines for entry in line.entries):
            for job in (job for jobs in entry.results.values() for job in jobs):
                assert marks.setdefault(job, entry.reconstructed) == entry.reconstructed, path
    assert set(marks.values()) == {True, False}


@shares_the_run
def test_rows_are_drawn_side_by_side_at_print_resolution(copy):
    def draw(*arguments):
        return copy.superseg("draw", "results/demo", *arguments)

    assert draw("spformer_5:1", "spformer_5:reference", "mask3d", "--dpi", 300, "-o", "a.png").exit_code == 0
    assert Image.open(copy.folder / "a.png").width == 2070
    assert draw("spformer_8", "--scene", "val_room_0001", "--errors", "--dpi", 100, "-o", "a.pdf").exit_code == 0
    assert (copy.folder / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "1 (no superpoint pooling, no score)" in draw("spformer_5:9", "-o", "b.png").output
    assert "val_room_0000, val_room_0001" in draw("mask3d", "--scene", "other", "-o", "b.png").output


@shares_the_run
def test_the_zip_read_back_gives_our_own_scores(copy):
    copy.config["overrides"] = MINIMAL | {"spformer.training": {"epochs": 100, "learning_rate": 0.02}}
    copy.run("spformer", "submission_val")
    zips = [f"results/demo/submission/{name}.zip" for name in ("spformer_val", "truth")]
    assert copy.superseg("score", zips[0], "--gt", zips[1], "--json", "back.json").exit_code == 0
    ours, back = (
        json.loads((copy.folder / n).read_text()) for n in ("results/demo/models/spformer/scores.json", "back.json")
    )
    assert back["classes"] == ours["classes"] and back["AP25"] == ours["AP25"] > 0


@shares_the_run
def test_a_failed_row_stops_no_other_and_tables_so_far_marks_both_beside_a_run(copy):
    copy.own_table({}, {"training.learning_rate": 1e30, "training.epochs": 9}, {"decoder.layers": 2})
    assert re.search(r"Step \d failed on train_room_", copy.run("mine", succeeds=False))
    copy.own_table(
        {},
        {"training.learning_rate": 1e30, "training.epochs": 9},
        {"decoder.layers": 2},
        endless := {"training.epochs": 10**6},
    )
    copy.own_table(endless, name="endless")
    running = copy.start("endless")
    try:
        while len([*copy.folder.glob("results/store/train/*/started.json")]) < 2:
            assert running.poll() is None
            time.sleep(0.2)
        assert "Another run is working in this folder" in copy.run("mine", succeeds=False)
        copy.run("tables_so_far")
        assert "pending" in (copy.folder / "results/demo/tables/mine.md").read_text()
    finally:
        os.killpg(running.pid, signal.SIGINT)
    running.communicate()
    copy.run("tables_so_far")
    rows = pd.read_csv(copy.folder / "results/demo/tables/mine.csv").query("metric == 'mAP'")
    assert rows["value"].notna().tolist() == [True, False, True, False]
    assert [text.split(";")[0] for text in rows["departures"][1::2]] == ["seed 1999 failed", "seed 1999 paused"]
    assert copy.superseg("audit", "results/demo").exit_code == 0


@shares_the_run
def test_every_variant_learns_something_else_and_records_hold_true_hashes(finished):
    # The score branch adds no loss until a mask passes IoU 0.5, so the row without it is left out.
    trainings = [record for record in finished.records("train") if record["label"] != "spformer_5 row 3"]
    assert len({record["metrics"]["final_loss"] for record in trainings}) == 47
    for record in finished.records():
        folder = finished.folder / "results/store" / record["id"]
        assert record["outputs"] or record["stage"] in ("ceiling", "layer_cost", "timing")  # These give only metrics.
        assert all(file_hash(folder / name) == h for name, h in record["outputs"].items())


@shares_the_run
def test_mlflow_has_one_linked_run_for_each_job(finished):
    client = MlflowClient(f"sqlite:///{finished.folder}/results/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("superseg").experiment_id], "tags.stage != 'row'")
    by_job = {run.data.tags["job"]: run for run in runs}
    assert len(runs) == len(finished.records()) and {run.info.status for run in runs} == {"FINISHED"}
    for record in finished.records():
        run = by_job[record["id"]]
        assert run.data.tags["stage"] == record["stage"] and record["metrics"].items() <= run.data.metrics.items()
        for role, jobs in record["inputs"].items():
            assert run.data.tags[f"input.{role}"] == ",".join(by_job[job].info.run_id for job in jobs)
    run = by_job[finished.records("train")[0]["id"]]
    assert run.data.params["training.epochs"] == "2"
    assert [point.step for point in client.get_metric_history(run.info.run_id, "loss")] == [1, 2]
    assert {file.path for file in client.list_artifacts(run.info.run_id)} == {"record.json", "model.safetensors"}
    report = by_job[finished.records("report")[0]["id"]]
    assert "report.html" in {file.path for file in client.list_artifacts(report.info.run_id)}


@shares_the_run
def test_mlflow_has_a_run_for_each_row_with_its_settings_curves_and_scores(finished):
    client = MlflowClient(f"sqlite:///{finished.folder}/results/mlflow.db")
    experiment = client.get_experiment_by_name("superseg").experiment_id
    runs = client.search_runs([experiment], "tags.table = 'spformer_7'", order_by=["tags.row_number"])
    table = pd.read_csv(finished.folder / "results/demo/tables/spformer_7.csv").query("metric == 'AP25'")
    assert [run.data.metrics["AP25"] for run in runs] == pytest.approx(table["value"].tolist(), abs=1e-3)
    assert [run.data.params["decoder.layers"] for run in runs] == ["1", "3", "6", "12", "6", "6", "6"]
    assert runs[0].info.run_name == "spformer_7: layers 1, seed 1999"
    assert {"spformer_5", "spformer_8"} < set(runs[2].data.tags["tables"].split(","))
    assert len(client.get_metric_history(runs[2].info.run_id, "loss")) == 2
    assert client.get_run(runs[2].data.tags["input.train"]).data.tags["stage"] == "train"


@shares_the_run
@pytest.mark.filterwarnings("ignore:This model was trained only on generated rooms")
def test_mlflow_runs_each_reference_model(finished, scenes, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{finished.folder}/results/mlflow.db")
    assert finished.superseg("track", "--uri", uri).exit_code == 0
    assert len(MlflowClient(uri).search_model_versions()) == 3
    points = pd.DataFrame(np.hstack([scenes[0].xyz, scenes[0].rgb]), columns=[*"xyz", "red", "green", "blue"])
    for name in ("spformer", "mask3d", "queryformer"):
        found = import_module("mlflow.pyfunc").load_model(f"models:/superseg-demo-{name}/latest").predict(points)
        expected = Model(finished.folder / "results/demo/models" / name).segment(points.to_numpy())
        assert found["instance"].tolist() == expected.instance.tolist()


def test_a_new_folder_is_like_the_checkout_and_passes_snakemakes_linter(tmp_path):
    project = Project(tmp_path)
    assert project.superseg("init", "new").exit_code == 0
    for name in ("Snakefile", "profiles/default/config.yaml", "profiles/slurm/config.yaml"):
        assert (tmp_path / "new" / name).read_text() == (SNAKEFILE.parent / name).read_text()
    subprocess.run([sys.executable, "-m", "snakemake", "--lint"], cwd=tmp_path / "new", check=True)
    (tmp_path / "new/config.yaml").write_text("seeds: [1]")
    assert "already there" in project.superseg("init", "new").output
    assert (tmp_path / "new/config.yaml").read_text() == "seeds: [1]"


@shares_the_run
def test_a_second_run_does_nothing(finished, copy):
    assert "Nothing to be done" in finished.run("all_ablations")
    assert "Nothing to be done" in copy.run("all_ablations")


@shares_the_run
def test_no_target_means_the_ablations_also_for_snakemakes_report(copy):
    (table := copy.folder / "results/demo/tables/spformer_8.md").unlink()
    assert "SPFormer Table 8" in copy.run() and table.exists()
    copy.run("--report", "snakemake.html")
    assert "spformer_8" in (copy.folder / "snakemake.html").read_text()


@shares_the_run
def test_a_new_row_trains_alone_and_the_old_table_comes_back(copy):
    before, table = len(copy.records()), copy.folder / "results/demo/tables/mine.csv"
    for rows in ([{}], [{}, {"decoder.layers": 2}], [{}]):
        copy.own_table(*rows)
        copy.run("mine")
        assert len(pd.read_csv(table)) == 3 * len(rows)
    assert len(copy.records()) == before + 5  # two tables, and one row's training, prediction and score


@shares_the_run
def test_snakemake_cannot_overwrite_or_delete_a_training(copy):
    def weights():
        return {path: path.stat().st_mtime_ns for path in copy.folder.glob("results/store/*/*/*.safetensors")}

    before = weights()
    copy.run("spformer", "--forceall")
    copy.run("spformer", "--delete-all-output")
    copy.run("spformer")
    assert weights() == before and (copy.folder / "results/demo/models/spformer/model.safetensors").exists()


def test_an_unusable_card_stops_the_run_before_any_work(tmp_path):
    output = Project(tmp_path).run("spformer", gpus="GPU-that-is-not-there", succeeds=False)
    assert "A GPU is visible, but" in output and "CUDA_VISIBLE_DEVICES" in output and "Traceback" not in output
    assert not list(tmp_path.glob("results/store/*/*/record.json"))


def test_a_typo_stops_the_run_before_any_work(tmp_path):
    output = Project(tmp_path).run("all_ablations", "--config", "prset=paper", succeeds=False)
    assert "prset: no such setting; did you mean preset?" in output and "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_users_scans_train_end_to_end_while_the_tracking_server_is_down(raw_rooms, tmp_path):
    (tmp_path / "train.txt").write_text("scene0000_00\nscene0001_00\n")
    data = {"scannet": {"folder": str(raw_rooms), "train": "train.txt", "val": ["scene0002_00"]}}
    overrides = MINIMAL | {"training": {"epochs": 2, "start": "scratch"}}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        tracking = {"uri": f"http://user:hunter2@127.0.0.1:{closed.getsockname()[1]}"}
        project = Project(
            tmp_path,
            preset="screen",
            data=data,
            overrides=overrides | {"training.frozen_views": 0},
            tracking=tracking,
            seeds=[1, 2],
        )
        project.own_table({})
        output = project.run("mine")
    assert "MLflow is not up to date" in output and "hunter2" not in output
    frame = pd.read_csv(tmp_path / "results/screen/tables/mine.csv")
    assert set(frame["seeds"]) == {2} and frame["std"].notna().all() and "subset" in frame["data"][0]
    assert project.superseg("track").exit_code == 0  # The store is rebuilt from the records.
    client = MlflowClient(f"sqlite:///{tmp_path}/results/mlflow.db")
    experiment = client.get_experiment_by_name("superseg").experiment_id
    assert len(client.search_runs([experiment])) == len(project.records()) + 2  # a row with two seeds
    project.config["seeds"] = [2]
    project.config["tracking"] = {}
    project.run("mine")
    rows = client.search_runs([experiment], "tags.stage = 'row'")
    assert {run.data.tags["seed"]: run.data.tags["state"] for run in rows} == {"1": "outdated", "2": "finished"}
    assert not project.records("pretrain") and len(project.records("train")) == 2


def test_the_preflight_tries_every_training_before_paper_starts_one(raw_rooms, tmp_path):
    data = {"scannet": {"folder": str(raw_rooms), "train": ["scene0000_00"], "val": ["scene0002_00"]}}
    project = Project(tmp_path, preset="paper", data=data, tracking={"enabled": False})
    project.config["overrides"] = MINIMAL | {"training": {"epochs": 2}, "decoder.layers": 1}
    for name in (*(f"spformer_{n}" for n in (5, 6, 7, 8)), *(f"queryformer_{n}" for n in (3, 5, 6))):
        project.own_table({"decoder.superpoint_pooling": False}, name=name)  # Fewer trainings make a shorter test.
    output = project.run("spformer", "preflight")
    report = (tmp_path / "results/paper/preflight.md").read_text()
    assert report in output and "Projected days" in report and "spformer_5 row 1" in report and "mask3d" in report
    trials = project.records("trial")
    assert all(trial["metrics"]["days"] > 0 and trial["metrics"]["peak_memory_gb"] > 0 for trial in trials)
    assert max(trial["finished"] for trial in trials) < project.records("train")[0]["started"]
    forecast = project.superseg("plan", "spformer_5", "mask3d").output
    assert re.search(r"spformer_5 row 1 +new +0:00:\d\d +[\d.]+ +– +[\d.e-]+", forecast) and "2 trainings" in forecast
    assert project.superseg("plan", "spformer").output == "Nothing would run.\n"
