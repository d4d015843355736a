"""Writes a shard of demo rooms in a dataset's raw format."""

from typing import Literal

from ..datasets.offices import write_office
from ..datasets.rooms import write_label_map, write_room
from ..store import Work


def run(
    work: Work, dataset: Literal["scannet", "s3dis"], names: list[str], seed: int, spacing: float
) -> dict[str, float]:
    if dataset == "scannet":
        write_label_map(work.folder)
    for name in names:
        (write_room if dataset == "scannet" else write_office)(work.folder, name, seed, spacing)
    return {"scenes": len(names)}
