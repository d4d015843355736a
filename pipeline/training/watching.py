"""Scores a training on the validation scenes as it goes. This changes neither its weights nor its id."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np

from superseg.model.segmenter import Segmenter
from superseg.model.settings import ModelInference, Settings

from ..data.dataset import draw
from ..data.split import Split
from ..data.transform import Sampler
from ..inference.predictor import Predictor
from ..io.files import write_json
from ..jobs.store import DETAIL, LATEST, Work, read_curve
from ..scoring import METRICS
from ..scoring.metrics import measure
from ..scoring.overlaps import Overlaps, scene_overlaps
from ..settings import Scoring

SHARE = 0.05  # of a training's time, under `validate_every: auto`
FIRST_SECONDS = 20  # of training, before one scene is timed to see what a validation would cost


class WatchSettings(Settings):
    every: int | Literal["auto"]
    scenes: list[str]  # jobs
    most: int | None = None  # of their scenes
    inference: ModelInference
    classes: dict[int, str]


class Watch:
    def __init__(self, work: Work, network: Segmenter, sampler: Sampler, write_model: Callable[[Path], None]) -> None:
        self.work, self.write_model = work, write_model
        self.settings = settings = WatchSettings(**work.job.watch)
        # It has the queries that it is trained with. A recipe's other number of test queries needs another network.
        self.predictor = Predictor(network, sampler, settings.inference, settings.inference.eps)
        self.costs = [point["validation_seconds"] for point in read_curve(work.folder) if "validation_seconds" in point]
        self.spent = sum(self.costs)
        self.failed = False

    def after_epoch(self, epoch: int, step: int, seconds: float) -> None:
        """`seconds` have passed since the training began. No failure here may stop it."""
        if self.failed or not self.settings.every:
            return
        try:
            if self._is_due(epoch, seconds):
                self._validate(epoch, step)
        except Exception as error:
            self.failed = True
            logging.warning(f"Validation failed, and the training goes on without it: {error!r}")
        finally:
            self.predictor.network.train()

    def save_latest(self) -> None:
        """As a model's folder. Without scores, its scores.json only names the classes."""
        folder = self.work.folder / LATEST
        with suppress(OSError):
            write_json(folder / "inference.json", self.settings.inference.model_dump())
            write_json(folder / "scores.json", {"classes": list(self.settings.classes.values())})
            self.write_model(folder / "model.safetensors")

    def finish(self) -> None:
        shutil.rmtree(self.work.folder / LATEST, ignore_errors=True)

    def _is_due(self, epoch: int, seconds: float) -> bool:
        if self.settings.every != "auto":
            return epoch % self.settings.every == 0
        if not self.costs and seconds >= FIRST_SECONDS:
            split, began = self._split(), time.monotonic()
            smallest = int(split.points.argmin())
            self._overlaps(split, smallest)  # This loads the kernels.
            warm = time.monotonic()
            self._overlaps(split, smallest)
            self.costs.append(
                (time.monotonic() - warm) * split.points[: self.settings.most].sum() / split.points[smallest]
            )
            self.spent += time.monotonic() - began
        return bool(self.costs) and self.spent + self.costs[-1] <= SHARE * seconds

    def _validate(self, epoch: int, step: int) -> None:
        split, began = self._split(), time.monotonic()
        overlaps = [self._overlaps(split, scene) for scene in range(len(split))[: self.settings.most]]
        scores = measure(overlaps, Scoring(classes=self.settings.classes), np.ones((1, len(overlaps))), METRICS)
        self.costs.append(time.monotonic() - began)
        self.spent += self.costs[-1]
        values = {f"val_{name}": float(np.nan_to_num(scores[name][0])) for name in METRICS}
        shown = ", ".join(f"{name} {values[f'val_{name}']:.1f}" for name in METRICS)
        values |= {"epoch": epoch, "validation_seconds": self.costs[-1]}
        self.work.report(step, values)
        if self.settings.most:
            DETAIL.info(f"epoch {epoch}, on {len(overlaps)} of the validation scenes: {shown}")
        else:
            logging.info(f"epoch {epoch}, on the validation scenes: {shown}")

    def _split(self) -> Split:
        return Split([self.work.store / job for job in self.settings.scenes])

    def _overlaps(self, split: Split, scene: int) -> Overlaps:
        prediction = self.predictor(draw(split, self.predictor.sampler, scene))
        return scene_overlaps(prediction, split[scene], self.predictor.sampler.class_ids)
