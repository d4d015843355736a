"""`make bench`: runs every benchmark and writes results/benchmarks.json."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from superseg.pipeline.datasets.rooms import write_label_map, write_room
from superseg.pipeline.datasets.scannet import read_label_map, read_scan
from superseg.pipeline.datasets.scannet_layout import LABEL_MAP, scan_files
from superseg.pipeline.files import write_json
from superseg.pipeline.scene import Scene
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.superpoints import mesh_superpoints

from . import dbscan, unet
from .timing import Measurement

REAL_SCAN = "scene0000_00"


def scenes() -> Iterator[tuple[str, Scene]]:
    real = Path(os.environ.get("SUPERSEG_TEST_DATA", "../shared/data")) / "scannet"
    if scan_files(real, REAL_SCAN)[0].exists():
        yield REAL_SCAN, _scene(real, REAL_SCAN)
    else:
        print(f"Skipping {REAL_SCAN}: point SUPERSEG_TEST_DATA at a folder that holds scannet/scans/{REAL_SCAN}.")
    with tempfile.TemporaryDirectory() as folder:
        write_label_map(Path(folder))
        write_room(Path(folder), "room", seed=0, spacing=0.02)
        yield "generated room", _scene(Path(folder), "room")


def _scene(root: Path, name: str) -> Scene:
    mesh, label, instance = read_scan(root, name, read_label_map(root / LABEL_MAP))
    return Scene(mesh.xyz, mesh.rgb, mesh_superpoints(mesh, MeshSuperpointSettings()), label, instance)


def main() -> None:
    inputs = list(scenes())
    results = [unet.measure(name, scene) for name, scene in inputs]
    results.append(dbscan.measure(*inputs[0]))
    write_json(Path("results/benchmarks.json"), [result._asdict() for result in results])
    rows = [(*result, result.peer_seconds / result.seconds) for result in results]
    print(tabulate(rows, [*Measurement._fields, "times faster"], floatfmt=".3g"))


if __name__ == "__main__":
    main()
