"""Small inputs that tests write out in full."""

import torch

from superseg.model.batch import Proposals, Targets
from superseg.pipeline.store import Job, Work
from superseg.workflow.config import Preset
from superseg.workflow.recipes import Recipes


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
    valid = torch.ones(1, len(classes), dtype=torch.bool)
    return Targets(torch.tensor([owners]), torch.tensor([classes]), boxes[None], centres[None], valid, (len(classes),))


def work_in(folder):
    work = Work(Job("train", {}, {}, ""), folder)
    work.folder.mkdir(parents=True, exist_ok=True)
    return work
