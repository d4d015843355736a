"""Runs a training to its end: reports its progress, saves its state, and resumes from that."""

import logging
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..errors import InputError, Paused, reading
from ..io.files import replacing
from ..jobs.store import CURVE, DETAIL, RESUME, Work, read_curve
from .device import device_name
from .trainer import StepFailed, Task, Trainer

if TYPE_CHECKING:
    from .watching import Watch

REPORT_SECONDS = 15
REPORTS = 10  # at least, so that short trainings have curves too
SAVE_SECONDS = 600


def fit(task: Task, device: torch.device, work: Work, watch: "Watch | None" = None) -> dict[str, float]:
    """Trains from where an earlier attempt stopped. Returns the last mean losses."""
    trainer = Trainer(task, device)
    progress = Progress(trainer, work, _restore(trainer, work))
    saved = time.monotonic()
    with _deferring_stops() as stops:
        try:
            for losses in trainer.train(map(trainer.order, range(trainer.step, trainer.steps))):
                progress.add(losses)
                epoch, batch = divmod(trainer.step, trainer.order.steps_per_epoch)
                if watch and batch == 0 and not stops:
                    watch.after_epoch(epoch, trainer.step, progress.seconds)
                if trainer.step < trainer.steps and (stops or time.monotonic() - saved > SAVE_SECONDS):
                    _save(trainer, work, progress.seconds, watch)
                    saved = time.monotonic()
                    if stops:
                        raise Paused(f"Stopped at step {trainer.step}; the same command resumes from there.")
        except StepFailed:
            _save(trainer, work, progress.seconds, watch)
            raise
    if watch:
        watch.finish()
    if not (progress.means or any("loss" in point for point in read_curve(work.folder))):
        raise InputError("Every batch had a scene without objects. Set training.skip_empty to false.")
    work.facts |= {"device": device_name(device), "mixed_precision": trainer.half or trainer.bfloat16}
    return {f"final_{name}": value for name, value in progress.means.items()} | {"steps": trainer.steps}


class Progress:
    def __init__(self, trainer: Trainer, work: Work, earlier_seconds: float) -> None:
        self.trainer, self.work, self.reported = trainer, work, time.monotonic()
        self.began = self.reported - earlier_seconds
        self.recent: list[dict[str, Tensor]] = []
        self.means: dict[str, float] = {}

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def add(self, losses: dict[str, Tensor]) -> None:
        if losses:
            self.recent.append(losses)
        step, steps = self.trainer.step, self.trainer.steps
        due = time.monotonic() - self.reported > REPORT_SECONDS or step % -(-steps // REPORTS) == 0 or step == steps
        if due and self.recent:
            # Of a term with a value for each decoder output, the last is shown.
            for name in self.recent[0]:
                self.means[name] = torch.stack([own[name].flatten()[-1] for own in self.recent]).mean().item()
            left = timedelta(seconds=round(self.seconds / step * (steps - step)))
            values = self.means | {
                "learning_rate": self.trainer.optimizer.param_groups[0]["lr"],
                "seconds": self.seconds,
                "share_done": step / steps,
            }
            self.work.report(step, values)
            DETAIL.info(f"step {step}/{steps}, loss {self.means['loss']:.3f}, {left} left")
            self.recent, self.reported = [], time.monotonic()


def _save(trainer: Trainer, work: Work, seconds: float, watch: "Watch | None") -> None:
    """A full disk does not stop the training: there may be room again by its end."""
    state = {"step": trainer.step, "seconds": seconds} | {k: part.state_dict() for k, part in trainer.parts().items()}
    state["continues"] = work.facts.get("continues", [])
    try:
        with replacing(work.folder / RESUME) as temporary:
            torch.save(state, temporary)
    except (OSError, RuntimeError) as error:
        logging.warning(f"The state of step {trainer.step} could not be saved; the one before is kept. {error}")
    if watch:
        watch.save_latest()


def _restore(trainer: Trainer, work: Work) -> float:
    """From the job's own saved state, or else from that of the job that it continues. Returns the seconds so far."""
    path, other = work.folder / RESUME, None
    if not path.exists():
        if not (other := work.job.paths.get("continues")):
            return 0
        path = work.store / other / RESUME
    with reading(path, RuntimeError):
        state = torch.load(path, map_location="cpu", weights_only=True)
    trainer.step = state["step"]
    continues = state.get("continues", [])
    if other:
        logging.info(f"Going on from step {trainer.step} of {other}, with another accumulation or precision.")
        continues.append({"job": other, "step": trainer.step})
        if (curve := path.with_name(CURVE)).exists():
            shutil.copyfile(curve, work.folder / CURVE)
    if continues:
        work.facts["continues"] = continues
    for name, part in trainer.parts().items():
        if state[name]:  # The scaler has no state on the CPU.
            part.load_state_dict(state[name])
    return state.get("seconds", 0)


@contextmanager
def _deferring_stops() -> Iterator[list[int]]:
    stops: list[int] = []
    signals = signal.SIGTERM, signal.SIGINT
    handlers = {stop: signal.signal(stop, lambda number, _: stops.append(number)) for stop in signals}
    try:
        yield stops
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
