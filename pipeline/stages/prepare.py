"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..data.lineage import signature
from ..data.preparing import prepared
from ..data.scene import write_scene
from ..datasets.spec import AnyDataset
from ..errors import InputError
from ..io.files import file_hash, value_hash, write_json
from ..jobs.store import Work
from ..settings import SuperpointSettings
from ..superpoints.partition import settings_for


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

    points, colours, signatures, segments = {}, [], [], 0
    for name, scan in zip(names, dataset.read(root, names, report), strict=True):
        method = settings_for(scan.mesh, methods) if either else getattr(methods, dataset.geometry)
        scene, described = prepared(scan, method, f"{root}: {name}")
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=described, labels=dataset.label_ids)
        points[name] = len(scene.xyz)
        colours.append(_colour_moments(scene.rgb))
        signatures.append(signature(scene.xyz))
        segments += int(scene.superpoint.max()) + 1
    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in dataset.files(root, names)}
    if raw and value_hash(hashes) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    work.facts["raw_files"] = hashes
    write_json(work.folder / "scenes.json", points)
    write_json(work.folder / "colours.json", colours)
    write_json(work.folder / "signatures.json", signatures)
    count = len(names)
    return {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}


def _colour_moments(rgb: np.ndarray) -> list[list[float]]:
    """The mean and the mean square of each channel, from 0 to 1."""
    shares = np.array([np.bincount(channel, minlength=256) for channel in rgb.T]) / len(rgb)
    levels = np.arange(256) / 255
    return [(shares @ levels).tolist(), (shares @ levels**2).tolist()]
