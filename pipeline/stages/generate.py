"""Writes a shard of demo rooms in a dataset's raw format."""

from ..datasets.generated.offices import write_office
from ..datasets.generated.rooms import write_label_map, write_room
from ..datasets.spec import Kind
from ..jobs.store import Work


def run(work: Work, dataset: Kind, names: list[str], seed: int, spacing: float) -> dict[str, float]:
    if dataset == "scannet":
        write_label_map(work.folder)
    for name in names:
        if dataset == "s3dis":
            write_office(work.folder, name, seed, spacing)
        else:
            write_room(work.folder, name, seed, spacing, labelled=dataset == "scannet")
    return {"scenes": len(names)}
