"""The training loop that pretraining and training share."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from superseg.model.batch import Tensors

from .errors import InputError
from .files import replacing
from .settings import Schedule
from .split import Order, Split
from .store import RESUME, Work

REPORT_SECONDS = 15
REPORTS = 10  # at least, so that short trainings have curves too
SAVE_SECONDS = 600

Batch = tuple[Tensors, ...]


@dataclass(frozen=True)
class Task:
    """Something to learn."""

    network: nn.Module
    split: Split
    load: Callable[[int, list[int]], Batch]  # from the epoch and the scenes
    losses: Callable[..., dict[str, Tensor]]  # from a batch; the entry "loss" is minimised
    schedule: Schedule
    seed: int


class Trainer:
    def __init__(self, task: Task, device: torch.device) -> None:
        self.task, self.device, schedule = task, device, task.schedule
        self.order = Order(len(task.split), schedule.batch_size, task.seed)
        self.step, self.steps = 0, schedule.epochs * self.order.steps_per_epoch
        self.parameters = [p for p in task.network.to(device).parameters() if p.requires_grad]
        self.optimizer = torch.optim.AdamW(
            self.parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
        self.scheduler = self._scheduler(schedule)
        self.half = schedule.mixed_precision and device.type == "cuda"
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half)

    def _scheduler(self, schedule: Schedule) -> LRScheduler:
        if schedule.decay == "one_cycle":
            return OneCycleLR(self.optimizer, schedule.learning_rate, total_steps=max(self.steps, 4))
        epoch_steps = self.order.steps_per_epoch
        return LambdaLR(
            self.optimizer, lambda step: max(1 - step // epoch_steps / schedule.epochs, 0) ** schedule.power
        )

    def train(self, visits: Iterator[tuple[int, list[int]]]) -> Iterator[dict[str, Tensor]]:
        """Takes a step on each (epoch, scenes), and yields its losses."""
        self.task.network.train()
        for scenes, batch in self._batches(visits):
            torch.manual_seed(self.task.seed << 32 | self.step)  # A resumed run then draws the same numbers.
            try:
                losses = self._update(batch)
            except (FloatingPointError, torch.OutOfMemoryError) as error:
                names = ", ".join(self.task.split.names[scene] for scene in scenes)
                raise InputError(f"Step {self.step + 1} failed on {names}: {error}") from error
            self.step += 1
            yield losses

    def _update(self, batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, torch.float16, enabled=self.half):
            losses = self.task.losses(*(part.to(self.device) for part in batch))
        self.optimizer.zero_grad()
        self.scaler.scale(losses["loss"]).backward()
        if not losses["loss"].isfinite():
            raise FloatingPointError("the loss is not finite")
        if self.task.schedule.clip_norm:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.parameters, self.task.schedule.clip_norm, foreach=True)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        if self.step + 1 < self.steps:
            self.scheduler.step()
        return {name: value.detach() for name, value in losses.items()}

    def _batches(self, visits: Iterator[tuple[int, list[int]]]) -> Iterator[tuple[list[int], Batch]]:
        """Loads ahead of a GPU, in threads: the loader's loops release the GIL. The CPU has no core to spare."""
        if self.device.type == "cpu":
            yield from ((scenes, self.task.load(epoch, scenes)) for epoch, scenes in visits)
            return
        workers = torch.get_num_threads()
        with ThreadPoolExecutor(workers) as pool:
            queue: deque[Any] = deque()
            for epoch, scenes in visits:
                queue.append((scenes, pool.submit(self.task.load, epoch, scenes)))
                if len(queue) > workers:
                    scenes, loading = queue.popleft()
                    yield scenes, loading.result()
            yield from ((scenes, loading.result()) for scenes, loading in queue)

    def parts(self) -> dict[str, Any]:
        return {
            "network": self.task.network,
            "optimizer": self.optimizer,
            "scheduler": self.scheduler,
            "scaler": self.scaler,
        }


def fit(task: Task, device: torch.device, work: Work) -> dict[str, float]:
    """Trains to the end, from where an earlier attempt stopped. Returns the last mean losses."""
    trainer, resume = Trainer(task, device), work.folder / RESUME
    if resume.exists():
        state = torch.load(resume, map_location=device, weights_only=True)
        trainer.step = state["step"]
        for name, part in trainer.parts().items():
            part.load_state_dict(state[name])

    stops: list[int] = []
    handlers = {
        stop: signal.signal(stop, lambda number, _: stops.append(number)) for stop in (signal.SIGTERM, signal.SIGINT)
    }
    first, began = trainer.step, time.monotonic()
    reported = saved = began
    recent: list[dict[str, Tensor]] = []
    means: dict[str, float] = {}
    try:
        for losses in trainer.train(map(trainer.order, range(first, trainer.steps))):
            recent.append(losses)
            step, steps, now = trainer.step, trainer.steps, time.monotonic()
            if now - reported > REPORT_SECONDS or step % -(-steps // REPORTS) == 0 or step == steps:
                # Of a term with a value for each decoder output, the last is shown.
                means = {k: torch.stack([r[k].flatten()[-1] for r in recent]).mean().item() for k in losses}
                left = timedelta(seconds=round((now - began) / (step - first) * (steps - step)))
                rate = trainer.optimizer.param_groups[0]["lr"]
                work.report(
                    step, means | {"learning_rate": rate}, f"step {step}/{steps}, loss {means['loss']:.3f}, {left} left"
                )
                recent, reported = [], now
            if step < steps and (stops or now - saved > SAVE_SECONDS):
                with replacing(resume) as temporary:
                    torch.save(
                        {"step": step} | {k: part.state_dict() for k, part in trainer.parts().items()}, temporary
                    )
                saved = now
                if stops:
                    raise InputError(f"Stopped at step {step}; the same command resumes from there.")
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    work.facts |= {"device": name, "mixed_precision": trainer.half}
    return {f"final_{name}": value for name, value in means.items()} | {"steps": trainer.steps}
