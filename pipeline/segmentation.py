"""A segmented scan, and its files."""

from base64 import b64encode
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from jinja2 import Environment

from .errors import InputError
from .files import replacing, write_csv
from .mesh import Mesh, write_mesh
from .palette import instance_colours
from .predictions import Prediction
from .upright import ROTATIONS
from .voxels import group_boxes

COLUMNS = ("instance", "label", "class", "confidence", "points", "x_min", "y_min", "z_min", "x_max", "y_max", "z_max")
SIGNATURE = "instances by superseg, version 1"
MAX_SHOWN = 1_000_000  # points on the 3D page


@dataclass(frozen=True)
class Segmentation:
    scan: Mesh  # as it was read
    instance: np.ndarray  # [N] from 1, by falling confidence; 0 is none
    label: np.ndarray  # [N] the class id; without an instance 0, or -1 if 0 is a class
    instances: list[dict[str, Any]]  # with the keys in COLUMNS; boxes are in the scan's own coordinates
    up: str
    caution: str | None

    @classmethod
    def of(
        cls,
        scan: Mesh,
        owner: np.ndarray,
        prediction: Prediction,
        classes: dict[int, str],
        up: str,
        caution: str | None,
    ) -> Self:
        """`owner` [N] is each point's row of the prediction, or -1."""
        sizes = np.bincount(owner + 1, minlength=len(prediction.labels) + 1)[1:]
        boxes, rows = group_boxes(scan.xyz, owner, len(sizes)), np.flatnonzero(sizes)
        columns = (values[rows].tolist() for values in (prediction.labels, prediction.confidences, sizes, boxes))
        instances = [
            dict(zip(COLUMNS, (number, label, classes[label], confidence, size, *box)))
            for number, (label, confidence, size, box) in enumerate(zip(*columns), 1)
        ]
        numbers, labels = np.append((sizes > 0).cumsum(), 0), np.append(prediction.labels, -(0 in classes))
        return cls(scan, numbers.astype(np.int32)[owner], labels.astype(np.int32)[owner], instances, up, caution)

    def save(self, stem: str | PathLike[str], html: bool = False) -> None:
        """Writes `<stem>.ply` and `<stem>.csv`, and on request `<stem>.html`. Only our own files are replaced."""
        ply, table, page = (Path(f"{stem}.{suffix}") for suffix in ("ply", "csv", "html"))
        for path in (ply, table, *[page] * html):
            if path.exists() and not is_output(path):
                raise InputError(f"{path}: superseg did not write this file, so it is not replaced")
        with replacing(ply) as temporary:
            coloured = self.scan._replace(rgb=instance_colours(self.instance - 1))
            write_mesh(temporary, coloured, SIGNATURE, instance=self.instance, label=self.label)
        write_csv(table, [COLUMNS, *(row.values() for row in self.instances)])
        if html:
            with replacing(page) as temporary:
                temporary.write_text(self._page(ply.stem), "utf-8")

    def _page(self, title: str) -> str:
        rows, order = np.flatnonzero(np.isfinite(self.scan.xyz).all(1)), np.array(ROTATIONS[self.up])
        rows = rows[:: -(-len(rows) // MAX_SHOWN)]
        xyz = self.scan.xyz[rows][:, abs(order) - 1].astype(np.float64) * np.sign(order)
        low, high = np.quantile(xyz, [0.01, 0.99], 0)
        arrays = {
            "position": ((xyz - (low + high) / 2) / np.linalg.norm(high - low)).astype("<f4"),
            "colour": self.scan.rgb[rows],
            "paint": instance_colours(self.instance[rows] - 1),
            "instance": self.instance[rows].astype("<u2"),
        }
        data = {name: b64encode(array.tobytes()).decode() for name, array in arrays.items()}
        colours = instance_colours(np.arange(len(self.instances) + 1)).tolist()
        template = Environment(autoescape=True).from_string(Path(__file__).with_name("viewer.html").read_text("utf-8"))
        listed = zip(self.instances, colours)
        return template.render(signature=SIGNATURE, title=title, caution=self.caution, instances=listed, data=data)


def is_output(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return SIGNATURE.encode() in start or start.startswith(",".join(COLUMNS).encode())
