"""Validation during a training, and its saved state as a model."""

import os
import signal
from dataclasses import replace

import pytest

from superseg.pipeline.api import Model
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import Paused
from superseg.pipeline.io.files import file_hash
from superseg.pipeline.jobs.store import STARTED, Job, Work, read_curve
from superseg.pipeline.report.plots import validation_plot
from superseg.pipeline.stages import train
from superseg.pipeline.training import watching

from .test_trainer import setup


def work_for(split, folder, every):
    shards = [str(shard) for shard in split.shards]
    watch = {"every": every, "scenes": shards, "inference": {"top_k": 7}, "classes": CLASSES}
    work = Work(Job("train", {}, {"scenes": shards}, "", watch=watch), folder)
    work.folder.mkdir(parents=True, exist_ok=True)
    return work


def validated(work):
    return [point["epoch"] for point in read_curve(work.folder) if "val_mAP" in point]


def test_watching_changes_no_weight_even_across_a_kill(split, scenes, tmp_path, monkeypatch):
    plain, watched = work_for(split, tmp_path / "plain", 0), work_for(split, tmp_path / "watched", 1)
    assert plain.job.id == watched.job.id
    train.run(plain, **setup().model_dump())
    validate = watching.Watch._validate

    def killed(watch, epoch, step):
        validate(watch, epoch, step)
        if epoch == 2:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(watching.Watch, "_validate", killed)
    with pytest.raises(Paused):
        train.run(watched, **setup().model_dump())
    (watched.folder / STARTED).touch()
    latest = Model(watched.folder)
    assert len(latest.segment(scenes[0].xyz).instance) and (latest.predictor.settings.top_k, latest.classes) == (
        7,
        CLASSES,
    )
    train.run(watched, **setup().model_dump())
    assert file_hash(plain.folder / "model.safetensors") == file_hash(watched.folder / "model.safetensors")
    assert (validated(plain), validated(watched)) == ([], [1, 2, 3, 4]) and not (watched.folder / "latest").exists()
    assert b"Validation mAP" in validation_plot({"row": [read_curve(watched.folder)]})


def test_a_failing_validation_stops_no_training(split, tmp_path):
    work = work_for(split, tmp_path, 1)
    work = replace(work, job=replace(work.job, watch=work.job.watch | {"scenes": ["absent"]}))
    assert train.run(work, **setup().model_dump())["steps"] == 8 and not validated(work)


def test_by_default_it_takes_a_twentieth_of_the_time(split, tmp_path, monkeypatch):
    """On a clock by which an epoch takes 10 s, and a scene's validation 1 s."""
    watch = watching.Watch(work := work_for(split, tmp_path, "auto"), setup().network(), setup().sampler(), print)
    clock, overlaps = [0], watch._overlaps(split, 0)

    def ticking(*_):
        clock[0] += 1
        return overlaps

    monkeypatch.setattr(watching.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(watch, "_overlaps", ticking)
    for epoch in range(1, 201):
        clock[0] += 10
        watch.after_epoch(epoch, epoch, clock[0])
        assert epoch < 4 or clock[0] - 10 * epoch <= 0.05 * clock[0] + 1
    assert len(validated(work)) == 20
