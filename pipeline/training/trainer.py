"""The training loop that pretraining and training share."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from superseg.model.batch import Tensors
from superseg.model.precision import MixedPrecision
from superseg.model.sparse.cpu import bfloat16_products
from superseg.model.sparse.kernels import HAS_BFLOAT16

from ..data.split import Order, Split
from ..errors import InputError
from ..settings import Schedule
from .optimizers import build_optimizer, build_scheduler

Batch = tuple[Tensors, Tensors]  # inputs and targets
Visit = tuple[int, list[int]]  # an epoch, and scenes
MIN_SCALE = 2**-8  # of the loss in mixed precision, which starts at 2**16


class StepFailed(InputError):
    """The trainer's state is that of the step before."""


@dataclass(frozen=True)
class Task:
    """Something to learn."""

    network: nn.Module
    split: Split
    load: Callable[[int, list[int]], Batch]  # from the epoch and the scenes
    losses: Callable[..., dict[str, Tensor]]  # from a batch, and the targets of all parts; "loss" is minimised
    schedule: Schedule
    seed: int
    skips: Callable[[Any], bool] = lambda _: False  # from a batch's targets: whether it is not to be learned from


class Trainer:
    def __init__(self, task: Task, device: torch.device) -> None:
        self.task, self.device = task, device
        schedule = task.schedule
        self.order = Order(len(task.split), schedule.batch_size, task.seed, schedule.drop_last)
        self.step = 0
        self.steps = schedule.epochs * self.order.steps_per_epoch
        self.parameters = [p for p in task.network.to(device).parameters() if p.requires_grad]
        self.optimizer = build_optimizer(self.parameters, schedule)
        self.scheduler = build_scheduler(self.optimizer, schedule, self.order.steps_per_epoch)
        self.half = schedule.mixed_precision and device.type == "cuda"
        self.bfloat16 = schedule.mixed_precision and device.type == "cpu" and HAS_BFLOAT16
        self.mixed_precision = MixedPrecision(task.network)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half)
        self.statistics = [buffer for buffer in task.network.buffers() if buffer.is_floating_point()]

    def train(self, visits: Iterator[Visit]) -> Iterator[dict[str, Tensor]]:
        """Takes a step on each visit, and yields its losses. A skipped batch has none."""
        self.task.network.train()
        good = [buffer.clone() for buffer in self.statistics]
        for scenes, parts in self._batches(visits):
            if any(self.task.skips(targets) for _, targets in parts):
                self._advance()
                yield {}
                continue
            try:
                with _flushing_denormals(), bfloat16_products() if self.bfloat16 else nullcontext():
                    losses = self._finite_gradients(parts, good)
            except (FloatingPointError, MemoryError, RuntimeError) as error:
                out_of_memory = _is_out_of_memory(error)
                if not (out_of_memory or isinstance(error, FloatingPointError)):
                    raise
                _copy(good, self.statistics)
                names = ", ".join(self.task.split.names[scene] for scene in scenes)
                cause = "out of memory; a higher `accumulation` needs less" if out_of_memory else error
                raise StepFailed(f"Step {self.step + 1} failed on {names}: {cause}.") from error
            with _flushing_denormals():
                self.scaler.step(self.optimizer)
            self.scaler.update()
            self._advance()
            _copy(self.statistics, good)
            yield losses

    def _advance(self) -> None:
        self.step += 1
        if self.step < self.steps:
            with warnings.catch_warnings(action="ignore"):  # Torch warns if the first batch was skipped.
                self.scheduler.step()

    def _finite_gradients(self, parts: list[Batch], statistics: list[Tensor]) -> dict[str, Tensor]:
        """In half precision a gradient may overflow by design. The step is then repeated at half the scale."""
        first_scale = None
        while True:
            losses = self._gradients(parts)
            norm = nn.utils.get_total_norm([p.grad for p in self.parameters if p.grad is not None], foreach=True)
            finite_loss, finite_gradient = map(isfinite, torch.stack([losses["loss"], norm]).tolist())
            if finite_loss and finite_gradient:
                break
            if not (self.half and finite_loss):
                raise FloatingPointError("the loss or its gradient is not finite")
            first_scale = first_scale or self.scaler.get_scale()
            if self.scaler.get_scale() <= MIN_SCALE:
                self.scaler.update(first_scale)
                raise FloatingPointError("the gradient is not finite in mixed precision, however the loss is scaled")
            self.scaler.update()
            _copy(statistics, self.statistics)
        if self.task.schedule.clip_norm:
            nn.utils.clip_grads_with_norm_(self.parameters, self.task.schedule.clip_norm, norm, foreach=True)
        return losses

    def _gradients(self, parts: list[Batch]) -> dict[str, Tensor]:
        # A resumed run then draws the same numbers. They are mixed, since the CPU's generator keeps only 32 bits.
        torch.manual_seed(int(np.random.SeedSequence([self.task.seed, self.step]).generate_state(1, np.uint64)[0]))
        self.optimizer.zero_grad()
        whole = [targets for _, targets in parts] if len(parts) > 1 else []
        totals: dict[str, Tensor] = {}
        for part in parts:
            inputs, targets = (tensors.to(self.device, non_blocking=True) for tensors in part)
            with self.mixed_precision(self.device) if self.half else nullcontext():
                losses = self.task.losses(inputs, targets, whole)
            self.scaler.scale(losses["loss"]).backward()
            for name, value in losses.items():
                totals[name] = totals[name] + value.detach() if name in totals else value.detach()
        self.scaler.unscale_(self.optimizer)
        return totals

    def _load(self, epoch: int, scenes: list[int]) -> tuple[list[int], list[Batch]]:
        groups = np.array_split(scenes, min(self.task.schedule.accumulation, len(scenes)))
        parts = [self.task.load(epoch, group.tolist()) for group in groups]
        if self.device.type == "cuda":
            parts = [(inputs.pin_memory(), targets.pin_memory()) for inputs, targets in parts]
        return scenes, parts

    def _batches(self, visits: Iterator[Visit]) -> Iterator[tuple[list[int], list[Batch]]]:
        """Loads ahead of a GPU, in threads: the loader's loops release the GIL. The CPU has no core to spare."""
        usual = torch.get_num_threads() if self.device.type == "cuda" else 0
        if not (workers := int(os.environ.get("SUPERSEG_LOADER_WORKERS") or usual)):
            yield from (self._load(*visit) for visit in visits)
            return
        with ThreadPoolExecutor(workers) as pool:
            queue: deque[Any] = deque()
            for visit in visits:
                queue.append(pool.submit(self._load, *visit))
                if len(queue) > workers:
                    yield queue.popleft().result()
            yield from (loading.result() for loading in queue)

    def parts(self) -> dict[str, Any]:
        return {
            "network": self.task.network,
            "optimizer": self.optimizer,
            "scheduler": self.scheduler,
            "scaler": self.scaler,
        }


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Saturated sigmoids would slow the CPU down. It must not last: SciPy's KDTree crashes under it."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error)


def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    if sources:
        torch._foreach_copy_(targets, sources)
