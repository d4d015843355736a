"""`superseg audit`, on a copy of a finished run."""

import json
import shutil
import zipfile

import pytest

from superseg.pipeline.files import file_hash

from .project import MINIMAL, Project, shares_the_run

pytestmark = shares_the_run


@pytest.fixture
def small(copy):
    """Only one table and one model are left, to keep the audits short."""
    for path in [path for path in copy.folder.glob("results/demo/**/*") if path.is_file()]:
        if path.stem != "spformer_5" and path.parent.name not in ("spformer", "spformer_5"):
            path.unlink()
    return copy


def audit(project, *options, passes=True):
    result = project.superseg("audit", "results/demo", *options)
    assert result.exit_code == (not passes), result.output
    return result.output


def job_of(project, stage):
    """The folder of a job behind the first row of the table."""
    traced = json.loads(audit(project, "--trace", "spformer_5"))
    return project.folder / "results/store" / next(j for j in traced["rows"][0]["jobs"] if j.startswith(stage))


def test_a_copy_passes_and_says_what_it_could_not_check(copy):
    output = audit(copy)
    assert "16 table jobs that gave the same again" in output and "53 score jobs that gave the same again" in output
    assert "predictions that were not made again" in output.partition("Could not check")[2]


def test_predictions_are_made_again_on_request(small):
    assert "4 predict jobs that gave the same again" in audit(small, "--predict")


def test_a_cell_traces_to_raw_files_code_libraries_and_hardware(small):
    traced = json.loads(audit(small, "--trace", "spformer_5"))
    records = {record["stage"]: record for record in map(traced["records"].get, traced["rows"][3]["jobs"])}
    assert list(records) == ["generate", "prepare", "pretrain", "encode", "train", "predict", "score"]
    assert (
        records["prepare"]["raw_files"]
        and records["train"]["libraries"]["torch"]
        and records["train"]["machine"]["cpu"]
    )


@pytest.mark.parametrize(
    ("stage", "pattern"),
    [
        ("predict", "predictions.parquet"),
        ("train", "model.safetensors"),
        ("pretrain", "backbone.safetensors"),
        ("prepare", "*.parquet"),
        ("score", "overlaps.parquet"),
        ("train", "record.json"),
        ("score", "record.json"),
    ],
)
def test_one_changed_byte_fails_and_is_named(stage, pattern, small):
    path = next(job_of(small, stage).glob(pattern))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert f"{path.relative_to(small.folder)}: " in audit(small, passes=False)


@pytest.mark.parametrize(
    "name", ["tables/spformer_5.csv", "tables/spformer_5.tex", "models/spformer/model.safetensors"]
)
def test_a_changed_copy_is_named(name, small):
    path = small.folder / "results/demo" / name
    path.write_bytes(path.read_bytes().replace(b"3", b"4", 1))
    assert f"results/demo/{name}: no job made" in audit(small, "--export", "out.zip", passes=False)
    assert not (small.folder / "out.zip").exists()


def test_a_forged_table_with_matching_hashes_still_fails(small):
    (stored,) = small.folder.glob("results/store/table/*/spformer_5.csv")
    for path in (stored, small.folder / "results/demo/tables/spformer_5.csv"):
        path.write_text(path.read_text().replace(",mAP,", ",mAP,9", 1))
    record = json.loads(stored.with_name("record.json").read_text())
    record["outputs"][stored.name] = file_hash(stored)
    stored.with_name("record.json").write_text(json.dumps(record))
    assert "spformer_5.csv: working it out again gives something else" in audit(small, passes=False)


def test_the_bundle_holds_no_scene_or_path_and_passes_the_audit(copy, finished, tmp_path):
    audit(copy, "--export", "bundle.zip")
    with zipfile.ZipFile(copy.folder / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "elsewhere")
        heavy = {
            name.rpartition("/")[2] for name in bundle.namelist() if not name.endswith(("csv", "md", "tex", "html"))
        }
        assert heavy == {"record.json", "curve.jsonl", "scores.json", "sheet.json", "overlaps.parquet"}
        assert not any(finished.folder.name.encode() in bundle.read(name) for name in bundle.namelist())
    output = audit(Project(tmp_path / "elsewhere"))
    assert "53 scores worked out again from their overlaps" in output and "absent files of the prepare stage" in output
    assert "16 table jobs that gave the same again" in output


def test_a_comparison_names_the_first_stage_that_differs_and_why(small):
    shutil.copytree(small.folder / "results", small.folder / "before")
    assert "are the same" in audit(small, "--against", "before/demo")
    small.config["overrides"] = MINIMAL | {"pretraining.learning_rate": 0.5}
    small.run("spformer")
    (line,) = audit(small, "--against", "before/demo", passes=False).splitlines()
    assert line.startswith("pretrain (unet on generated ScanNetV2-like rooms)")
    assert "pretraining.learning_rate is 0.5 against 0.01" in line
