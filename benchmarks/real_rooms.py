"""`python -m benchmarks.real_rooms [MODEL]`: scores what `superseg predict` finds in real scans, with its defaults.

It takes the ten scans that may be tuned on. `--held-out` takes the seven that nothing may be chosen by.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from tabulate import tabulate

from superseg.pipeline.api import Model
from superseg.pipeline.checkpoints.catalogue import SHIPPED
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.datasets.scannet import CLASSES, LABEL_MAP, read_label_map, read_scan, scan_files
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.inference.segmentation import Segmentation
from superseg.pipeline.io.formats import read_scan_file
from superseg.pipeline.io.formats.scan_file import Request
from superseg.pipeline.jobs.runner import peak_memory_gb
from superseg.pipeline.scoring import METRICS
from superseg.pipeline.scoring.metrics import summarise
from superseg.pipeline.scoring.overlaps import Overlaps, scene_overlaps
from superseg.pipeline.settings import Scoring, Up

from .inputs import NAME, REAL

GAP, STOREY = 0.3, 3.6  # metres between the scans of a floor, and between two floors


class Labelled(NamedTuple):
    points: np.ndarray  # [N, 6]
    label: np.ndarray
    instance: np.ndarray


def read(path: Path) -> Labelled:
    file = read_scan_file(path, Request(None, ("label", "instance")))
    return Labelled(
        np.c_[file.mesh.xyz, file.mesh.rgb], *(np.array(file.fields[name]) for name in Labelled._fields[1:])
    )


def overlaps(found: Segmentation, label: np.ndarray, instance: np.ndarray) -> Overlaps:
    """Of the instances that are written, which do not overlap."""
    labels, confidences = (np.array([row[key] for row in found.instances]) for key in ("label", "confidence"))
    masks = np.eye(len(labels) + 1, dtype=bool)[1:]
    scene = Scene(found.scan.xyz, found.scan.rgb, found.instance, label, instance)
    return scene_overlaps(Prediction(labels, confidences, masks), scene, list(CLASSES))


def building(scans: list[Labelled], storeys: int) -> Labelled:
    """The scans in rows of four, with their floors level."""
    step = np.max([np.ptp(scan.points[:, :2], axis=0) for scan in scans], 0) + GAP
    parts = []
    for number, (points, label, instance) in enumerate(scans):
        place, storey = divmod(number, storeys)
        corner = [*points[:, :2].min(0), np.quantile(points[:, 2], 0.03)]
        shift = np.array([*step * divmod(place, 4), storey * STOREY]) - corner
        parts.append(
            (
                np.c_[points[:, :3] + shift, points[:, 3:]],
                label,
                (instance.astype(int) + 1000 * number) * (instance > 0),
            )
        )
    return Labelled(*map(np.concatenate, zip(*parts)))


def score(model: Model, scans: list[Labelled], up: Up = "auto") -> dict[str, Any]:
    found = [overlaps(model.segment(scan.points, up=up), scan.label, scan.instance) for scan in scans]
    return summarise(found, Scoring(classes=CLASSES))


def all_scores(model: Model, scans: list[Labelled]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "without colour", score(model, [scan._replace(points=scan.points[:, :3]) for scan in scans])
    yield "as one floor", score(model, [building(scans, 1)])
    yield "as two storeys", score(model, [building(scans, 2)], up="z")  # Of some stacks, the up axis is unclear.
    mesh, label, instance, *_ = read_scan(REAL / "scannet", NAME, read_label_map(REAL / "scannet" / LABEL_MAP))
    found = overlaps(model.segment(scan_files(REAL / "scannet", NAME)[0]), label, instance)
    yield f"{NAME} as a mesh", summarise([found], Scoring(classes=CLASSES))
    yield f"{NAME} as a cloud", score(model, [Labelled(np.c_[mesh.xyz, mesh.rgb], label, instance)])


@click.command()
@click.argument("name", default=SHIPPED)
@click.option("--held-out", is_flag=True)
@click.option("--floors", is_flag=True, help="Time floors of 10 and of 100 scans instead.")
def main(name: str, held_out: bool, floors: bool) -> None:
    files = REAL.glob("labelled_clouds/scene000[4-7]*" if held_out else "labelled_clouds/scene000[0-3]*")
    model, scans = Model(name), [read(path) for path in sorted(files)]
    scores = score(model, scans)
    if floors:
        for rooms in (10, 100):
            floor, began = building((scans * rooms)[:rooms], 1), time.perf_counter()
            model.segment(floor.points)
            print(f"{rooms} rooms: {time.perf_counter() - began:.1f} s, {peak_memory_gb():.1f} GB at the peak")
        return
    rows = scores["classes"] | {"each scan by itself": scores} | dict(all_scores(model, scans))
    print(tabulate([[row, *map(own.get, METRICS)] for row, own in rows.items()], METRICS, floatfmt=".1f"))


if __name__ == "__main__":
    main()
