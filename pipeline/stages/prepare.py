"""Turns a shard of raw ScanNet scans into Parquet files with superpoints."""

from pathlib import Path

from ..datasets.scannet import read_label_map, read_scan
from ..datasets.scannet_layout import LABEL_MAP, scan_files
from ..errors import InputError
from ..files import file_hash, value_hash, write_json
from ..scene import Scene, write_scene
from ..settings import SuperpointSettings
from ..store import Work
from ..superpoints import mesh_superpoints


def run(work: Work, names: list[str], superpoints: SuperpointSettings, raw: str | None) -> dict[str, float]:
    """`raw` is the planner's hash of the user's files; generated rooms come from an input job instead."""
    root = Path(work.job.paths["raw"]) if raw else work.inputs("raw")[0]
    label_map = read_label_map(root / LABEL_MAP)
    points, segments = {}, 0
    for name in names:
        mesh, label, instance = read_scan(root, name, label_map)
        if not len(mesh.faces):
            raise InputError(f"{scan_files(root, name)[0]}: it has no faces")
        scene = Scene(mesh.xyz, mesh.rgb, mesh_superpoints(mesh, superpoints), label, instance)
        write_scene(work.folder / f"{name}.parquet", scene, superpoints=superpoints.described(), labels="NYU40")
        points[name], segments = len(label), segments + int(scene.superpoint.max()) + 1

    files = [root / LABEL_MAP, *(path for name in names for path in scan_files(root, name))]
    work.facts["raw_files"] = {path.relative_to(root).as_posix(): file_hash(path) for path in files}
    if raw and value_hash(list(work.facts["raw_files"].values())) != raw:
        raise InputError(f"{root}: files changed after this run was planned. Run the command again.")
    write_json(work.folder / "scenes.json", points)
    count = len(names)
    return {"scenes": count, "mean_points": sum(points.values()) / count, "mean_superpoints": segments / count}
