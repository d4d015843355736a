"""Segmenting a scan from Python.

from superseg.pipeline.api import Model
found = Model("results/demo/models/spformer").segment("scan.ply")
found.save("out/scan")
"""

import warnings
from os import PathLike
from pathlib import Path

import numpy as np
import orjson

from superseg.model.settings import InferenceSettings

from .datasets.raw import classes_of
from .device import pick_device
from .errors import InputError, reading
from .formats import read_scan_file
from .mesh import Mesh, make_mesh
from .partition import PartitionSettings, partition
from .predictor import Predictor
from .scene import Scene
from .segmentation import Segmentation
from .settings import SuperpointSettings
from .upright import Up, upright
from .weights import read_details

MAX_VOXELS = 8_000_000  # Memory is about 2 GB for each million.
GENERATED = "This model was trained only on generated rooms, so expect poor results on real scans."


class Model:
    def __init__(self, path: str | PathLike[str]) -> None:
        """From a model's folder, or from the model.safetensors in it."""
        weights = Path(path, "model.safetensors") if Path(path).is_dir() else Path(path)
        if weights.suffix != ".safetensors":
            raise InputError(f"{weights}: not a model's folder; `superseg import-checkpoint` converts a checkpoint")
        details, inference = read_details(weights, "model"), InferenceSettings()
        if (settings := weights.with_name("inference.json")).exists():
            with reading(settings):
                inference = InferenceSettings.model_validate_json(settings.read_text("utf-8-sig"))
        with reading(weights, RuntimeError):
            self.predictor = Predictor.load(weights, inference, pick_device())
            self.classes = _class_names(details["class_ids"], weights.with_name("scores.json"))
            # A dataset with one kind of scan gives only that kind's settings.
            given = details["superpoints"]
            self.uses_faces = "spacing" not in given
            kind = "mesh" if self.uses_faces else "cloud"
            self.superpoints = SuperpointSettings.model_validate(given if "mesh" in given else {kind: given})
        self.caution = GENERATED if details.get("data") == "generated rooms" else None
        if self.caution:
            warnings.warn(self.caution, stacklevel=2)

    def segment(
        self,
        scan: str | PathLike[str] | np.ndarray,
        units: str = "m",
        up: Up = "auto",
        min_confidence: float = 0.1,
        ignore_faces: bool = False,
    ) -> Segmentation:
        """`scan` is a file, or an array of rows x, y, z, and perhaps red, green, blue."""
        if isinstance(scan, np.ndarray):
            with reading(source := "the array"):
                mesh, suffix = make_mesh(scan[:, :3], scan[:, 3:6] if scan.shape[1] >= 6 else None), ""
        else:
            source, mesh, suffix = str(scan), read_scan_file(Path(scan)), Path(scan).suffix.lower()
        with reading(source):
            clean, row, axis = upright(mesh, units, up, {".glb": "y", ".obj": None}.get(suffix, "z"))
        scene = Scene(clean.xyz, clean.rgb, partition(clean, self._method(clean, ignore_faces), source))
        with reading(source, InputError):
            if len((sample := self.predictor.sampler(scene)).coords) > MAX_VOXELS:
                raise ValueError(f"its {len(sample.coords):,} voxels are over the limit of {MAX_VOXELS:,}; split it")
        prediction = self.predictor(sample)
        owner = np.append(prediction.owners(scene.superpoint, min_confidence), -1)[row]
        return Segmentation.of(mesh, owner, prediction, self.classes, axis, self.caution)

    def _method(self, mesh: Mesh, ignore_faces: bool) -> PartitionSettings:
        """Faces are of no use if they leave many vertices out."""
        meshed = np.count_nonzero(np.bincount(mesh.faces.ravel())) > 0.9 * len(mesh.xyz)
        return self.superpoints.mesh if meshed and self.uses_faces and not ignore_faces else self.superpoints.cloud


def _class_names(class_ids: list[int], scores: Path) -> dict[int, str]:
    if scores.exists():
        with reading(scores):
            return dict(zip(class_ids, orjson.loads(scores.read_bytes())["classes"], strict=True))
    known = (classes_of("scannet"), classes_of("scannet200"), classes_of("s3dis"))
    return next((classes for classes in known if list(classes) == class_ids), {n: str(n) for n in class_ids})
