"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.own import read_labelled
from ..datasets.raw import Kind, classes_of, ply_files, raw_files
from ..datasets.s3dis import read_room
from ..datasets.scannet import read_label_map, read_scan
from ..datasets.scannet_layout import LABEL_MAP, unlabelled_mesh
from ..errors import InputError
from ..files import file_hash, value_hash, write_json
from ..mesh import Mesh, read_mesh
from ..partition import describe, partition, settings_for
from ..scene import Scene, write_scene
from ..scoring.ceiling import ceiling_shares
from ..settings import OwnLabels, SuperpointSettings
from ..store import Work

LABELS = {"scannet": "NYU40", "scannet200": "ScanNet200", "s3dis": "S3DIS, from 1", "own": "the user's"}
Reader = Callable[[str], tuple[Mesh, np.ndarray | None, np.ndarray | None]]


def run(
    work: Work,
    dataset: Kind,
    names: list[str],
    superpoints: dict[str, Any],
    raw: str | None,
    labels: OwnLabels | None = None,
) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files; other files come from an input job instead."""
    root = Path(work.job.paths["raw"]) if raw else work.inputs("raw")[0]
    method = "cloud" if dataset == "s3dis" else "mesh"
    both = SuperpointSettings.model_validate(superpoints if labels else {method: superpoints})

    def report(repair: str) -> None:
        logging.warning(repair)
        work.facts.setdefault("repairs", []).append(repair)

    read, class_ids = _reader(dataset, root, labels, report), list(labels.classes if labels else classes_of(dataset))
    points, segments, shares = {}, 0, list[float]()
    for name in names:
        scan, label, instance = read(name)
        settings = settings_for(scan, both) if labels else getattr(both, method)
        scene = Scene(scan.xyz, scan.rgb, partition(scan, settings, f"{root}: {name}"), label, instance)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=describe(settings), labels=LABELS.get(dataset))
        points[name], segments = len(scan.xyz), segments + int(scene.superpoint.max()) + 1
        shares += [] if label is None else ceiling_shares(scene, class_ids).tolist()

    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in raw_files(dataset, root, names)}
    if raw and value_hash(hashes) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    work.facts["raw_files"] = hashes
    write_json(work.folder / "scenes.json", points)
    count = len(names)
    metrics = {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}
    if shares:
        metrics |= {"instances": len(shares), "superpoint_ceiling": float(np.mean(shares))}
        logging.info("superpoint ceiling {superpoint_ceiling:.3f} over {instances} instances".format_map(metrics))
    return metrics


def _reader(dataset: Kind, root: Path, labels: OwnLabels | None, report: Callable[[str], None]) -> Reader:
    if labels:
        files = ply_files(root)
        return lambda name: read_labelled(files[name], labels)
    if dataset == "s3dis":
        return partial(read_room, root, report=report)
    if dataset == "scannet_test":
        return lambda name: (read_mesh(unlabelled_mesh(root, name)), None, None)
    label_map = read_label_map(root / LABEL_MAP, "id" if dataset == "scannet200" else "nyu40id")
    return partial(read_scan, root, label_map=label_map, report=report)
