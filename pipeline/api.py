"""Segmenting a scan from Python.

from superseg.pipeline.api import Model
found = Model("results/demo/models/spformer").segment("scan.ply")
found.save("out/scan")
"""

import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
import orjson

from superseg.model.settings import InferenceSettings

from .data.scene import Scene
from .datasets.spec import dataset_of
from .errors import InputError, reading
from .geometry.voxels import count_voxels
from .inference.predictor import Predictor
from .inference.segmentation import Segmentation
from .io.scans import load_scan, name_of
from .io.weights import read_details
from .plugins import load_plugins
from .settings import ScanOptions, SuperpointSettings, Units, Up
from .superpoints.partition import partition, settings_for
from .training.device import pick_device

MAX_VOXELS = 8_000_000  # Memory is about 2 GB for each million.
GENERATED = "This model was trained only on generated rooms, so expect poor results on real scans."


class Model:
    def __init__(self, path: str | PathLike[str], plugins: Iterable[str | PathLike[str]] = ()) -> None:
        """From a model's folder, or from the model.safetensors in it. `plugins` define kinds that are not built in."""
        load_plugins(plugins)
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
        units: Units = "auto",
        up: Up = "auto",
        min_confidence: float = 0.1,
        ignore_faces: bool = False,
        columns: str | None = None,
    ) -> Segmentation:
        """`scan` is a file, or an array of rows x, y, z, and perhaps red, green, blue."""
        source = scan if isinstance(scan, np.ndarray) else Path(scan)
        if units not in get_args(Units) or up not in get_args(Up):
            raise InputError(
                f"units must be one of {' '.join(get_args(Units))}, and up one of {' '.join(get_args(Up))}"
            )
        loaded, name = load_scan(source, ScanOptions(units=units, up=up, columns=columns)), name_of(source)
        mesh, sampler = loaded.mesh, self.predictor.sampler
        with reading(name, InputError):
            if (
                len(mesh.xyz) > MAX_VOXELS
                and (voxels := count_voxels(mesh.xyz / sampler.settings.voxel_size)) > MAX_VOXELS
            ):
                raise ValueError(f"its {voxels:,} voxels are over the limit of {MAX_VOXELS:,}; split it")
        method = (
            settings_for(mesh, self.superpoints) if self.uses_faces and not ignore_faces else self.superpoints.cloud
        )
        scene = Scene(mesh.xyz, mesh.rgb, partition(mesh, method, name))
        with reading(name, InputError):
            sample = sampler(scene)
        prediction = self.predictor(sample)
        owner = np.append(prediction.owners(scene.superpoint, min_confidence), -1)[loaded.row]
        return Segmentation.of(loaded, owner, prediction, self.classes, self.caution)


def _class_names(class_ids: list[int], scores: Path) -> dict[int, str]:
    if scores.exists():
        with reading(scores):
            return dict(zip(class_ids, orjson.loads(scores.read_bytes())["classes"], strict=True))
    known = (dataset_of(kind).classes for kind in ("scannet", "scannet200", "s3dis"))
    return next((classes for classes in known if list(classes) == class_ids), {n: str(n) for n in class_ids})
