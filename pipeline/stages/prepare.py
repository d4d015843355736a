"""Turns a shard of raw scans into Parquet files with superpoints."""

import logging
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ..data.scene import Scene, write_scene
from ..datasets.kinds import READERS
from ..datasets.reading import Reader, Source
from ..datasets.spec import Kind, raw_files
from ..errors import InputError
from ..io.files import file_hash, value_hash, write_json
from ..jobs.store import Work
from ..settings import OwnLabels, ScanOptions, SuperpointSettings
from ..superpoints.partition import describe, partition, settings_for

LABELS = {"scannet": "NYU40", "scannet200": "ScanNet200", "s3dis": "S3DIS, from 1", "own": "the user's"}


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

    read: Reader = resolve_name(READERS[dataset])(Source(dataset, root, report, labels, options))
    points, segments = {}, 0
    for name in names:
        mesh, label, instance, vertex = read(name)
        settings = settings_for(mesh, both) if labels else getattr(both, method)
        superpoint = partition(mesh, settings, f"{root}: {name}")
        scene = Scene(mesh.xyz[vertex], mesh.rgb[vertex], superpoint[vertex], label, instance)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=describe(settings), labels=LABELS.get(dataset))
        points[name] = len(scene.xyz)
        segments += int(scene.superpoint.max()) + 1

    hashes = {path.relative_to(root).as_posix(): file_hash(path) for path in raw_files(dataset, root, names)}
    if raw and value_hash(hashes) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    work.facts["raw_files"] = hashes
    write_json(work.folder / "scenes.json", points)
    count = len(names)
    return {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}
