"""Importing the released checkpoints."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner

from superseg.model.settings import InferenceSettings
from superseg.pipeline.cli import main
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.predictor import Predictor
from superseg.pipeline.io.weights import read_tensors
from superseg.workflow.planner.plan import Plan

from .. import oracle
from ..project import MINIMAL, Project


def save(path, state):
    torch.save({"model": state, "optimizer": {"param_groups": [{"lr": 1e-4}]}, "meta": {"epoch": 512}}, path)
    return path


def convert(path, *options):
    arguments = ["import-checkpoint", str(path), "-o", str(path.parent / "out"), *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_imported_weights_give_the_released_predictions_and_are_never_overwritten(tmp_path):
    path = save(tmp_path / "spformer.pth", oracle.released("weights"))
    assert convert(path, "--heads", "4").exit_code == 0
    predict = Predictor.load(tmp_path / "out/model.safetensors", InferenceSettings(top_k=20), torch.device("cpu"))
    found = predict(sample := oracle.sample(0))
    assert np.array_equal(found.labels, np.array(list(CLASSES))[oracle.ARRAYS["scene0/predicted_class"]])
    assert np.array_equal(found.masks[:, sample.point_token], oracle.ARRAYS["scene0/predicted_mask"])
    assert oracle.error(found.confidences, oracle.ARRAYS["scene0/predicted_confidence"]) <= 1e-5
    assert "already holds weights" in convert(path).output


@pytest.mark.parametrize("spconv", [1, 2])
def test_a_backbone_in_either_kernel_layout(spconv, tmp_path):
    def stored(name, tensor):
        if spconv == 2 or tensor.ndim != 5:
            return tensor
        return tensor.reshape(1, 1, 1, -1, len(tensor)) if "i_branch" in name else tensor.permute(1, 2, 3, 4, 0)

    state = {f"module.{name}": stored(name, tensor) for name, tensor in oracle.released("weights").items()}
    assert convert(save(tmp_path / "sstnet.pth", state), "--backbone").exit_code == 0
    imported = read_tensors(tmp_path / "out/backbone.safetensors", "backbone")[0]
    torch.testing.assert_close(imported, dict(oracle.network().backbone.state_dict()), rtol=0, atol=0)


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unet.conv.2.weight": None}, "nothing for backbone.levels.down.weight"),
        ({"decoder.extra": torch.zeros(1)}, "unknown tensors: decoder.extra"),
        ({"decoder.out_cls.2.bias": torch.zeros(201)}, "wrong shape for decoder.class_head.2.bias"),
        ({"decoder.out_norm.bias": torch.full([32], torch.nan)}, "not finite"),
        ({"input_conv.0.weight": None}, "input_conv.0.weight' is missing"),
        ({"extra": Touch()}, "pickled objects are never loaded"),
        (b"", "not a PyTorch checkpoint"),
        (b"<html>", "not a PyTorch checkpoint"),
    ],
    ids=range(8),
)
def test_a_bad_checkpoint_gets_one_line_naming_it(changes, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if isinstance(changes, bytes):
        (tmp_path / "bad.pth").write_bytes(changes)
    else:
        save(tmp_path / "bad.pth", {k: v for k, v in (oracle.released("weights") | changes).items() if v is not None})
    assert re.fullmatch(f"Error: .*bad.pth: .*{message}.*\n", convert(tmp_path / "bad.pth").output)
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pth"]


def test_paper_starts_from_sstnet_if_given_but_not_to_score_its_training_rooms(raw_rooms, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = {"scannet": {"folder": raw_rooms, "train": ["scene0000_00"], "val": ["scene0001_00"]}}
    config = {"preset": "paper", "data": data, "checkpoints": {"sstnet": save(tmp_path / "sstnet.pth", {})}}
    with pytest.raises(InputError, match=r"sstnet.pth was trained on .* scene0001_00"):
        Plan(config).outputs("spformer")
    data["score_training_scenes"] = True
    jobs = {job.label: job for job in reversed(Plan(config).graph.jobs.values())}
    assert jobs["spformer"].inputs["backbone"] == [jobs["sstnet.pth"].id]
    assert jobs["spformer_7"].settings["sheet"]["lines"][0]["entries"][0]["departures"] == []


def test_the_released_weights_are_scored_and_their_backbone_is_trained_on(tmp_path):
    path = str(save(tmp_path / "spformer.pth", oracle.released("weights")))
    project = Project(tmp_path, tracking={"enabled": False})
    assert "List the models to score" in project.run("released", succeeds=False)
    project.config["checkpoints"] = {"spformer": path, "spformer_heads": 4, "sstnet": path}
    start = {"training.start": "sstnet", "backbone": {"widths": [8, 16, 24], "blocks": 2}}
    project.config["overrides"] = MINIMAL | {"spformer": start}
    assert "The released weights, on generated rooms" in project.run("released", "spformer")
    assert pd.read_csv(tmp_path / "results/demo/tables/released.csv")["published"].tolist() == [56.3, 73.9, 82.9]
    trained = read_tensors(tmp_path / "results/demo/models/spformer/model.safetensors", "model")[0]
    assert torch.equal(trained["backbone.stem.weight"], oracle.network().backbone.stem.weight)
