"""Writes generated rooms for the plug-in's dataset: `python write_scans.py FOLDER [TRAINING_ROOMS [SCORED_ROOMS]]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from superseg.pipeline.datasets.generated.rooms import write_rooms
from superseg.pipeline.datasets.scannet import ScanNet


def main(folder: Path, train: int = 200, val: int = 20) -> None:
    names = [f"train_{number}" for number in range(train)] + [f"val_{number}" for number in range(val)]
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as raw:
        write_rooms(Path(raw), names, seed=1, spacing=0.05)
        for name, scan in zip(names, ScanNet().read(Path(raw), names, print)):
            assert scan.label is not None and scan.instance is not None
            np.savez(
                folder / name, coord=scan.mesh.xyz, color=scan.mesh.rgb, segment=scan.label, instance=scan.instance
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
