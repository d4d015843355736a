"""The scans that the benchmarks run on."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from superseg.pipeline.data.scene import Scene, read_scene
from superseg.pipeline.datasets.generated.rooms import write_label_map, write_room
from superseg.pipeline.datasets.scannet import LABEL_MAP, ScanNet, scan_files
from superseg.pipeline.geometry.voxels import group_means, voxelize
from superseg.pipeline.io.files import write_json
from superseg.pipeline.io.mesh import read_mesh, write_mesh
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.stages import prepare
from superseg.pipeline.superpoints.mesh import mesh_superpoints

NAME, UNLABELLED = "scene0000_00", "scene0470_00"
REAL = Path(os.environ.get("SUPERSEG_TEST_DATA", "../shared/data"))
SIZES = (130_000, 550_000)  # ScanNet's median and largest scans
SPACING = 0.02


@dataclass(frozen=True)
class Scan:
    title: str
    root: Path  # in ScanNet's layout; benchmarks may write in it

    @property
    def mesh(self) -> Path:
        return scan_files(self.root, NAME)[0]

    def prepare(self) -> Path:
        work = Work(Job("prepare", {}, {"raw": [str(self.root)]}, ""), self.root)
        prepare.run(work, ScanNet(), [NAME], {}, None)
        return work.folder / f"{NAME}.parquet"

    @cached_property
    def parquet(self) -> Path:
        return self.prepare()

    @cached_property
    def scene(self) -> Scene:
        return read_scene(self.parquet)


def scans(scratch: Path, sizes: tuple[int, ...] = SIZES) -> Iterator[Scan]:
    if scan_files(REAL / "scannet", NAME)[0].exists():
        (root := scratch / "real").mkdir()
        shutil.copyfile(REAL / "scannet" / LABEL_MAP, root / LABEL_MAP)
        scan_files(root, NAME)[0].parent.mkdir(parents=True)
        for file in scan_files(REAL / "scannet", NAME)[0].parent.iterdir():
            shutil.copyfile(file, root / "scans" / NAME / file.name)
        yield Scan(NAME, root)
    else:
        print(f"Skipping {NAME}: point SUPERSEG_TEST_DATA at a folder that holds scannet/scans/{NAME}.")
    if (mesh := REAL / "scans" / f"{UNLABELLED}_vh_clean_2.ply").exists():
        yield with_made_up_objects(scratch, mesh)
    yield from (generated(scratch, vertices) for vertices in sizes)


def with_made_up_objects(scratch: Path, source: Path) -> Scan:
    """A real mesh without labels. Each cubic metre's superpoints are called a chair or a wall, so that it can train."""
    (root := scratch / source.stem).mkdir()
    write_label_map(root)
    mesh_path, segments_path, objects_path = scan_files(root, NAME)
    mesh_path.parent.mkdir(parents=True)
    shutil.copyfile(source, mesh_path)
    mesh = read_mesh(source)
    segment = mesh_superpoints(mesh, MeshSuperpointSettings())
    cube = voxelize(group_means(mesh.xyz, segment, segment.max() + 1))[1]
    groups = [
        {"label": "chair" if number % 2 else "wall", "segments": np.flatnonzero(cube == number).tolist()}
        for number in range(cube.max() + 1)
    ]
    write_json(segments_path, {"segIndices": segment.tolist()})
    write_json(objects_path, {"segGroups": groups})
    return Scan(f"{UNLABELLED}, {len(mesh.xyz):,} vertices", root)


def generated(scratch: Path, vertices: int) -> Scan:
    """A room of about so many vertices, enlarged until they are as far apart as ScanNet's."""
    (root := scratch / str(vertices)).mkdir()
    write_label_map(root)
    write_room(root, NAME, 0, spacing := SPACING)
    path = scan_files(root, NAME)[0]
    write_room(root, NAME, 0, spacing := spacing * (len(read_mesh(path).xyz) / vertices) ** 0.5)
    mesh = read_mesh(path)
    write_mesh(path, mesh._replace(xyz=mesh.xyz * (SPACING / spacing)))
    return Scan(f"generated, {len(mesh.xyz):,} vertices", root)
