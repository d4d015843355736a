"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..data.scene import Scene, write_scene
from ..datasets.spec import AnyDataset, RawScan
from ..errors import InputError
from ..io.files import file_hash, value_hash, write_json
from ..jobs.store import Work
from ..settings import SuperpointSettings
from ..superpoints.partition import describe, partition, settings_for


def run(
    work: Work, dataset: AnyDataset, names: list[str], superpoints: dict[str, Any], raw: str | None
) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files; other files come from an input job instead."""
    root = Path(work.job.paths["raw"]) if raw else work.inputs("raw")[0]
    either = dataset.geometry == "either"
    methods = SuperpointSettings.model_validate(superpoints if either else {dataset.geometry: superpoints})

    def report(repair: str) -> None:
        logging.warning(repair)
        work.facts.setdefault("repairs", []).append(repair)

    points, colours, segments = {}, [], 0
    for name, scan in zip(names, dataset.read(root, names, report), strict=True):
        _check(scan, f"{root}: {name}")
        mesh, vertex = scan.mesh, scan.vertex
        method = settings_for(mesh, methods) if either else getattr(methods, dataset.geometry)
        described = describe(method)
        if scan.segment is not None and getattr(method, "from_dataset", False):
            superpoint, described = scan.segment, {"method": "the dataset's"}
        else:
            superpoint = partition(mesh, method, f"{root}: {name}")
        scene = Scene(mesh.xyz[vertex], mesh.rgb[vertex], superpoint[vertex], scan.label, scan.instance)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=described, labels=dataset.label_ids)
        points[name] = len(scene.xyz)
        colours.append(_colour_moments(scene.rgb))
        segments += int(scene.superpoint.max()) + 1
    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in dataset.files(root, names)}
    if raw and value_hash(hashes) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    work.facts["raw_files"] = hashes
    write_json(work.folder / "scenes.json", points)
    write_json(work.folder / "colours.json", colours)
    count = len(names)
    return {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}


def _colour_moments(rgb: np.ndarray) -> list[list[float]]:
    """The mean and the mean square of each channel, from 0 to 1."""
    shares = np.array([np.bincount(channel, minlength=256) for channel in rgb.T]) / len(rgb)
    levels = np.arange(256) / 255
    return [(shares @ levels).tolist(), (shares @ levels**2).tolist()]


def _check(scan: RawScan, source: str) -> None:
    """Against the mistakes in a new reader that would otherwise train on wrong labels or colours."""
    mesh, label, instance, vertex, _ = scan
    if mesh.rgb.dtype != np.uint8 or mesh.rgb.shape != mesh.xyz.shape or not np.isfinite(mesh.xyz).all():
        raise InputError(f"{source}: its reader must give finite [N, 3] positions, and [N, 3] colours as uint8")
    if label is None or instance is None:
        return
    if (
        not len(label) == len(instance) == len(mesh.xyz[vertex])
        or instance.dtype.kind not in "iu"
        or instance.min() < 0
    ):
        raise InputError(f"{source}: its reader must give each point a label, and an instance from 1, or 0 for none")
    label_of = np.zeros(instance.max() + 1, label.dtype)
    label_of[instance] = label
    if len(mixed := instance[(label_of[instance] != label) & (instance > 0)]):
        raise InputError(f"{source}: the points of instance {mixed[0]} have several labels")
