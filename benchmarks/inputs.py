"""The scans that the benchmarks run on."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from superseg.pipeline.data.scene import Scene, read_scene
from superseg.pipeline.datasets.generated.rooms import write_label_map, write_room
from superseg.pipeline.datasets.scannet import LABEL_MAP, ScanNet, scan_files
from superseg.pipeline.io.mesh import read_mesh, write_mesh
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.stages import prepare

NAME = "scene0000_00"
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
    yield from (generated(scratch, vertices) for vertices in sizes)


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
