"""The optimizer, and the course of its learning rate."""

import math

from torch import nn
from torch.optim import SGD, Adam, AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from ..settings import Schedule


def build_optimizer(parameters: list[nn.Parameter], schedule: Schedule) -> Optimizer:
    if schedule.optimizer == "sgd":
        return SGD(parameters, schedule.learning_rate, momentum=0.9, weight_decay=schedule.weight_decay, fused=True)
    optimizer = AdamW if schedule.optimizer == "adamw" else Adam
    return optimizer(parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True)


def build_scheduler(optimizer: Optimizer, schedule: Schedule, steps_per_epoch: int) -> LRScheduler:
    """It is stepped after each batch."""
    steps = schedule.epochs * steps_per_epoch
    if schedule.decay == "one_cycle":
        steps = max(steps, 4)
        rising = 0.3 if schedule.warmup is None else schedule.warmup
        if rising * steps == 1:  # Torch would divide by zero.
            rising = 0
        return OneCycleLR(optimizer, schedule.learning_rate, total_steps=steps, pct_start=float(rising))
    warmup_steps = max(1, round((schedule.warmup or 0) * steps))

    def factor(step: int) -> float:
        warmed = min(1, (step + 1) / warmup_steps)
        if schedule.decay == "polynomial":  # by the epoch, as in the released SPFormer
            return warmed * max(1 - step // steps_per_epoch / schedule.epochs, 0) ** schedule.power
        if schedule.decay == "cosine":
            return warmed * (1 + math.cos(math.pi * step / steps)) / 2
        return warmed

    return LambdaLR(optimizer, factor)
