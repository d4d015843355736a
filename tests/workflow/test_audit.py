"""`superseg audit`, on a copy of a finished run."""

import json
import re
import shutil
import zipfile
from dataclasses import replace

import pytest

from superseg.pipeline.io.files import file_hash
from superseg.pipeline.jobs import store
from superseg.pipeline.jobs.runner import run_job
from superseg.pipeline.tables import layout
from superseg.pipeline.tables.sheet import Figure
from superseg.pipeline.tables.statistics import estimate
from superseg.workflow.runtime.publish import Publication

from ..project import MINIMAL, Project, shares_the_run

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
    assert "2 report jobs that gave the same again" in output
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


def forge(stored, published, text):
    for path in (stored, published):
        path.write_text(text)
    record = json.loads(stored.with_name("record.json").read_text())
    record["outputs"][stored.name] = file_hash(stored)
    stored.with_name("record.json").write_text(json.dumps(record))


def test_a_forged_table_with_matching_hashes_still_fails(small):
    (stored,) = small.folder.glob("results/store/table/*/spformer_5.csv")
    forge(stored, small.folder / "results/demo/tables/spformer_5.csv", stored.read_text().replace(",mAP,", ",mAP,9", 1))
    assert "spformer_5.csv: working it out again gives something else" in audit(small, passes=False)


@pytest.mark.parametrize("stamped", [True, False])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("tables/spformer_7.md", "tables/spformer_5.md"),
        ("effects/spformer_5.csv", "tables/spformer_5.csv"),
        ("models/mask3d/model.safetensors", "models/spformer/model.safetensors"),
        ("models/mask3d/scores.json", "models/spformer/scores.json"),
    ],
)
def test_a_true_file_under_another_name_is_named(source, target, stamped, finished, small):
    shutil.copy(finished.folder / "results/demo" / source, small.folder / "results/demo" / target)
    if not stamped:
        shutil.rmtree(small.folder / "results/demo/.sources")
    named = target if stamped else target.replace("scores.json", "model.safetensors")  # Only their pairing is wrong.
    assert f"results/demo/{named}: no job made a file of this name" in audit(small, passes=False)


def made_by_other_code(project, monkeypatch, function, replacement):
    """Makes the table again, with one function replaced and under another digest of the code."""
    (stored,) = project.folder.glob("results/store/table/*/spformer_5.csv")
    job = replace(store.job_of(store.read_record(stored.parent)), code="other")
    with monkeypatch.context() as patch:
        patch.setattr(function, replacement)
        patch.setattr("superseg.pipeline.jobs.runner.code_digest", lambda *_: "other")
        run_job(job, project.folder / "results/store")
    files = {f"tables/spformer_5.{kind}": f"{job.id}/spformer_5.{kind}" for kind in ("md", "csv", "tex", "bare.tex")}
    files["effects/spformer_5.csv"] = f"{job.id}/spformer_5_effects.csv"
    Publication(
        "spformer_5", str(project.folder / "results/store"), str(project.folder / "results/demo"), files
    ).publish()


@pytest.mark.parametrize(
    ("function", "replacement", "wrong"),
    [
        ("filling.Figure", lambda mean, std: Figure(mean=mean + 10, std=std), "sheet.json"),
        ("layout.number", lambda value, *_, real=layout.number: real(value + 10, *_), "spformer_5.md"),
        ("layout.number", lambda value, _, signed=False: f"{value:.3f}", None),
        ("markdown.background", lambda _: ["Other notes, with 1.5 and 2.5."], None),
    ],
)
def test_other_codes_numbers_must_match_but_not_its_layout(function, replacement, wrong, small, monkeypatch):
    made_by_other_code(small, monkeypatch, f"superseg.pipeline.tables.{function}", replacement)
    output = audit(small, "--export", "out.zip", passes=not wrong)
    assert (small.folder / "out.zip").exists() != bool(wrong)
    assert not wrong or f"{wrong}: working it out again gives something else, and other code made it" in output


def test_intervals_by_an_earlier_method_are_listed_as_superseded(small, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("superseg.pipeline.tables.filling.METHOD", 1)
        made_by_other_code(
            small, patch, "superseg.pipeline.tables.filling.estimate", lambda *a: estimate(*a)._replace(margin=1.5)
        )
    assert "Superseded: the intervals of spformer_5 are by an earlier method" in audit(small)


def test_a_forged_report_fails(copy):
    for path in copy.folder.glob("results/demo/**/[!.]*.*"):
        if path.name != "report.html":
            path.unlink()
    published = copy.folder / "results/demo/report.html"
    (stored,) = (
        p for p in copy.folder.glob("results/store/report/*/report.html") if p.read_text() == published.read_text()
    )
    forge(stored, published, re.sub(r'(<td class="">)(\d+\.\d</td>)', r"\g<1>9\2", published.read_text(), count=1))
    assert "report.html: working it out again gives something else" in audit(copy, passes=False)


def test_the_bundle_holds_no_scene_or_path_and_passes_the_audit(copy, finished, tmp_path):
    audit(copy, "--export", "bundle.zip")
    with zipfile.ZipFile(copy.folder / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "elsewhere")
        heavy = {
            name.rpartition("/")[2]
            for name in bundle.namelist()
            if not name.endswith(("csv", "md", "tex", "html")) and ".sources" not in name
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
    withdrawn, line = audit(small, "--against", "before/demo", passes=False).splitlines()
    assert withdrawn == "tables/spformer_5.csv: only in before/demo"
    assert line.startswith("pretrain (unet on generated rooms)")
    assert "pretraining.learning_rate is 0.5 against 0.01" in line
