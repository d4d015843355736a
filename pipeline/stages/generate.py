"""Writes a shard of demo rooms as raw ScanNet files."""

from ..datasets.rooms import write_label_map, write_room
from ..store import Work


def run(work: Work, names: list[str], seed: int, spacing: float) -> dict[str, float]:
    write_label_map(work.folder)
    for name in names:
        write_room(work.folder, name, seed, spacing)
    return {"scenes": len(names)}
