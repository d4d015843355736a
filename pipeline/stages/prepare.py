"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..data.scene import Scene, write_scene
from ..datasets.own import read_labelled
from ..datasets.s3dis import read_room
from ..datasets.scannet import read_label_map, read_scan
from ..datasets.scannet_files import LABEL_MAP, unlabelled_mesh
from ..datasets.spec import Kind, classes_of, own_files, raw_files
from ..errors import InputError
from ..io.files import file_hash, value_hash, write_json
from ..io.mesh import read_mesh
from ..jobs.store import Work
from ..scoring.ceiling import ceiling_shares
from ..settings import OwnLabels, ScanOptions, SuperpointSettings
from ..superpoints.partition import PartitionSettings, describe, partition, settings_for

LABELS = {"scannet": "NYU40", "scannet200": "ScanNet200", "s3dis": "S3DIS, from 1", "own": "the user's"}
Reader = Callable[[str], tuple[Scene, PartitionSettings]]
Report = Callable[[str], None]


def run(
    work: Work,
    dataset: Kind,
    names: list[str],
    superpoints: dict[str, Any],
    raw: str | None,
    labels: OwnLabels | None = None,
    options: ScanOptions = ScanOptions(),  # noqa: B008
) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files; other files come from an input job instead."""
    root = Path(work.job.paths["raw"]) if raw else work.inputs("raw")[0]
    method = "cloud" if dataset == "s3dis" else "mesh"
    both = SuperpointSettings.model_validate(superpoints if labels else {method: superpoints})

    def report(repair: str) -> None:
        logging.warning(repair)
        work.facts.setdefault("repairs", []).append(repair)

    class_ids = list(labels.classes if labels else classes_of(dataset))
    read = (
        _own_reader(root, labels, options, both, report)
        if labels
        else _reader(dataset, root, getattr(both, method), report)
    )
    points, segments, shares = {}, 0, list[float]()
    for name in names:
        scene, settings = read(name)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=describe(settings), labels=LABELS.get(dataset))
        points[name], segments = len(scene.xyz), segments + int(scene.superpoint.max()) + 1
        shares += [] if scene.label is None else ceiling_shares(scene, class_ids).tolist()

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


def _reader(dataset: Kind, root: Path, settings: PartitionSettings, report: Report) -> Reader:
    column = "id" if dataset == "scannet200" else "nyu40id"
    label_map = read_label_map(root / LABEL_MAP, column) if dataset in ("scannet", "scannet200") else {}

    def read(name: str) -> tuple[Scene, PartitionSettings]:
        if dataset == "scannet_test":
            mesh, annotation = read_mesh(unlabelled_mesh(root, name)), list[np.ndarray]()
        elif dataset == "s3dis":
            mesh, *annotation = read_room(root, name, report)
        else:
            mesh, *annotation = read_scan(root, name, label_map, report)
        return Scene(mesh.xyz, mesh.rgb, partition(mesh, settings, f"{root}: {name}"), *annotation), settings

    return read


def _own_reader(
    root: Path, labels: OwnLabels, options: ScanOptions, both: SuperpointSettings, report: Report
) -> Reader:
    files = own_files(root)

    def read(name: str) -> tuple[Scene, PartitionSettings]:
        scan, *annotation = read_labelled(files[name], labels, options, report)
        settings, rows = settings_for(scan.mesh, both), scan.row[scan.row >= 0]
        superpoint = partition(scan.mesh, settings, files[name])
        return Scene(scan.mesh.xyz[rows], scan.mesh.rgb[rows], superpoint[rows], *annotation), settings

    return read
