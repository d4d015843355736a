"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ..datasets.raw import raw_files
from ..datasets.s3dis import read_room
from ..datasets.scannet import read_label_map, read_scan
from ..datasets.scannet_layout import LABEL_MAP
from ..errors import InputError
from ..files import file_hash, value_hash, write_json
from ..partition import PartitionSettings, describe, partition
from ..scene import Scene, write_scene
from ..settings import CloudSuperpointSettings, MeshSuperpointSettings
from ..store import Work


def run(
    work: Work, dataset: Literal["scannet", "s3dis"], names: list[str], superpoints: dict[str, Any], raw: str | None
) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files; generated rooms come from an input job instead."""
    root = Path(work.job.paths["raw"]) if raw else work.inputs("raw")[0]
    settings: PartitionSettings

    def report(repair: str) -> None:
        logging.warning(repair)
        work.facts.setdefault("repairs", []).append(repair)

    if dataset == "scannet":
        read = partial(read_scan, root, label_map=read_label_map(root / LABEL_MAP))
        settings, labels = MeshSuperpointSettings(**superpoints), "NYU40"
    else:
        read, settings, labels = (
            partial(read_room, root, report=report),
            CloudSuperpointSettings(**superpoints),
            "S3DIS, from 1",
        )

    points, segments = {}, 0
    for name in names:
        scan, label, instance = read(name)
        scene = Scene(scan.xyz, scan.rgb, partition(scan, settings, f"{root}: {name}"), label, instance)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=describe(settings), labels=labels)
        points[name], segments = len(label), segments + int(scene.superpoint.max()) + 1

    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in raw_files(dataset, root, names)}
    if raw and value_hash(hashes) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    work.facts["raw_files"] = hashes
    write_json(work.folder / "scenes.json", points)
    count = len(names)
    return {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}
