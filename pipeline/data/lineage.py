"""What a model was trained on, along with the models that it started from. Its file holds this, and no geometry."""

import re
from typing import Any

import numpy as np
import orjson

from ..datasets.rooms import room_of
from .split import Split

PUBLIC_ROOM = re.compile(r"scene\d{4}|Area_\d_.+")  # Other names may be private, or mean another room in another study.
SAME_SPREAD = 2e-4  # metres; saving a scan again changes it by less


def signature(xyz: np.ndarray) -> list[float]:
    """A scan's number of points and its spread along each axis, which neither their order nor an offset changes."""
    return [len(xyz), *(round(float(axis.std(dtype=np.float64)), 5) for axis in xyz.T)]


def signatures_of(split: Split) -> list[list[float]]:
    """Scenes that version 0.2.0 prepared have none."""
    files = (shard / "signatures.json" for shard in split.shards)
    return [own for file in files if file.exists() for own in orjson.loads(file.read_bytes())]


def lineage_after(split: Split, start: dict[str, Any]) -> dict[str, Any]:
    """The details of a model that was trained on `split`, given those of the model that it started from."""
    rooms = {room for room in map(room_of, split.names) if PUBLIC_ROOM.fullmatch(room)}
    return {
        "trained_rooms": sorted(rooms.union(start.get("trained_rooms", []))),
        "trained_scans": [*start.get("trained_scans", []), *signatures_of(split)],
    }


def seen_in_training(details: dict[str, Any], names: list[str], signatures: list[list[float]]) -> list[str]:
    """Those of the named scans that a model's lineage holds, or whose room it holds."""
    rooms = set(details.get("trained_rooms", []))
    trained = np.array(details.get("trained_scans", [])).reshape(-1, 4)
    return [
        name
        for name, own in zip(names, signatures, strict=True)
        if room_of(name) in rooms or (abs(trained - own) < SAME_SPREAD).all(1).any()
    ]
