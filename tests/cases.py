"""Small inputs that tests write out in full."""

import numpy as np
import torch

from superseg.model.batch import Proposals, Targets
from superseg.pipeline.jobs.store import Job, Work
from superseg.workflow.config import Preset
from superseg.workflow.schema.recipes import Recipes


def published(family, dataset="scannet"):
    return Recipes(Preset(), {}).resolve(family, dataset, {}, "test").published


def proposals_of(masks, class_logits=None, **others):
    """One output for one scene, whose mask logits [Q, S] are given."""
    masks = torch.as_tensor(masks, dtype=torch.float32)
    queries, tokens = masks.shape
    class_logits = torch.zeros(queries, 3) if class_logits is None else class_logits
    others = {name: torch.as_tensor(value)[None, None] for name, value in others.items()}
    valid = torch.ones(1, tokens, dtype=torch.bool)
    return Proposals(class_logits[None, None], masks[None, None], torch.eye(tokens)[None], valid, **others)


def targets_of(owners, classes, boxes=None, centres=None):
    boxes = torch.zeros(len(classes), 6) if boxes is None else torch.tensor(boxes)
    centres = torch.zeros(len(classes), 3) if centres is None else torch.tensor(centres)
    masks = torch.tensor(owners) == torch.arange(len(classes))[:, None]
    valid = torch.ones(1, len(classes), dtype=torch.bool)
    return Targets(masks[None], torch.tensor([classes]), boxes[None], centres[None], valid, (len(classes),))


def work_in(folder):
    work = Work(Job("train", {}, {}, ""), folder)
    work.folder.mkdir(parents=True, exist_ok=True)
    return work


def box_room(step=0.2):
    """[N, 3] points and colours of a room of 4 × 3 × 2.5 m, with a table and without a ceiling."""
    cells = np.stack(np.meshgrid(*(np.arange(0, side + 0.01, step) for side in (4, 3, 2.5))), -1).reshape(-1, 3)
    walls = (cells[:, :2] < 0.01).any(1) | (cells[:, :2] > np.array([4, 3]) - 0.01).any(1)
    table = (abs(cells - [1.5, 1.2, 0.8]) < [0.7, 0.5, 0.05]).all(1)
    xyz, random = cells[walls | table | (cells[:, 2] == 0)], np.random.default_rng(0)
    return (xyz + random.normal(0, 0.002, xyz.shape)).round(4), random.integers(0, 256, xyz.shape, np.uint8)
