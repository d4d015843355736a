"""A segmented scan, and its files."""

from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..data.scene import Scene
from ..geometry.voxels import group_boxes
from ..io.exports import write_csv
from ..io.mesh import Mesh, write_mesh
from ..io.scans import Scan
from .outputs import SIGNATURE, replacing_own
from .palette import instance_colours
from .predictions import Prediction

COLUMNS = ("instance", "label", "class", "confidence", "points", "x_min", "y_min", "z_min", "x_max", "y_max", "z_max")


@dataclass(frozen=True)
class Segmentation:
    loaded: Scan
    classes: dict[int, str]
    instance: np.ndarray  # [N] from 1, by falling confidence; 0 is none
    label: np.ndarray  # [N] the class id; without an instance 0, or -1 if 0 is a class
    instances: list[dict[str, Any]]  # with the keys in COLUMNS; boxes are in the scan's own coordinates
    caution: str | None
    description: str  # its size, its up axis, and where its colours came from
    masks: Prediction  # all of them, as they are scored: overlapping, and of any confidence

    @classmethod
    def of(
        cls,
        loaded: Scan,
        prediction: Prediction,
        min_confidence: float,
        classes: dict[int, str],
        caution: str | None,
        flaw: str | None,
    ) -> Self:
        """`prediction` is of the points of `loaded.mesh`, and its last token is in no mask. `flaw` is the scan's."""
        owner = np.append(prediction.owners(None, min_confidence), -1)[loaded.row]
        scan = loaded.file.mesh
        sizes = np.bincount(owner + 1, minlength=len(prediction.labels) + 1)[1:]
        boxes, rows = group_boxes(scan.xyz, owner, len(sizes)), np.flatnonzero(sizes)
        columns = (values[rows].tolist() for values in (prediction.labels, prediction.confidences, sizes, boxes))
        instances = [
            dict(zip(COLUMNS, (number, label, classes[label], confidence, size, *box)))
            for number, (label, confidence, size, box) in enumerate(zip(*columns), 1)
        ]
        numbers, labels = np.append((sizes > 0).cumsum(), 0), np.append(prediction.labels, -(0 in classes))
        instance, label = numbers.astype(np.int32)[owner], labels.astype(np.int32)[owner]
        assert prediction.point_token is not None
        token = np.append(prediction.point_token, prediction.masks.shape[1] - 1)[loaded.row]
        description = "; ".join(filter(None, (loaded.describe(), flaw)))
        masks = prediction._replace(point_token=token)
        return cls(loaded, classes, instance, label, instances, caution, description, masks)

    @property
    def scan(self) -> Mesh:
        """As it was read."""
        return self.loaded.file.mesh

    def save(self, stem: str | PathLike[str], html: bool = False) -> None:
        """Writes `<stem>.ply` and `<stem>.csv`, and on request `<stem>.html`. An edited file is never replaced."""
        with replacing_own(Path(stem), ("ply", "csv", "html")) as new:
            coloured = self.scan._replace(rgb=instance_colours(self.instance - 1))
            write_mesh(new["ply"], coloured, SIGNATURE, instance=self.instance, label=self.label)
            write_csv(new["csv"], [COLUMNS, *(row.values() for row in self.instances)])
            if html:
                new["html"].write_text(self._page(Path(stem).name), "utf-8")

    def save_benchmark(self, folder: Path, name: str) -> None:
        """Writes `masks` in the ScanNet benchmark's format."""
        from ..scoring.submission import submission_files, write_files

        write_files(folder, submission_files(name, self.masks))

    def _page(self, title: str) -> str:
        """Of the instances as they are written. A scan's own labels are shown too, if the model knows some."""
        from ..datasets.own import OwnScans, labels_of
        from ..viewer.page import page

        usable, count = self.loaded.row >= 0, len(self.instances)
        mesh, rows, remarks = self.loaded.mesh, self.loaded.row[usable], [self.caution]
        scene = Scene(mesh.xyz[rows], mesh.rgb[rows], self.instance[usable])
        with suppress(ValueError):
            label, instance = labels_of(self.loaded, OwnScans(classes=self.classes))
            if np.isin(label[instance > 0], list(self.classes)).any():
                scene = replace(scene, label=label, instance=instance)
                remarks.append("The truth is the file's label and instance, read as the model's class ids.")
        labels, confidences = (np.array([row[key] for row in self.instances]) for key in ("label", "confidence"))
        written = Prediction(labels.astype(int), confidences, np.eye(count, count + 1, 1, bool))
        return page(title, scene, written, self.classes, 0, " ".join(filter(None, remarks)))


def is_output(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return SIGNATURE.encode() in start or start.startswith(",".join(COLUMNS).encode())
