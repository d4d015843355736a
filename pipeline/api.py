"""Segmenting a scan from Python.

from superseg.pipeline.api import Model
found = Model().segment("scan.ply")
found.save("out/scan")
"""

import warnings
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from .checkpoints.catalogue import SHIPPED
from .data.scene import Scene
from .errors import InputError, reading
from .geometry.resampling import filled_in
from .geometry.voxels import count_voxels
from .inference.model_folder import ModelFolder, is_trained_in_place, superpoints_of
from .inference.predictions import Prediction
from .inference.predictor import Predictor
from .inference.segmentation import Segmentation
from .inference.whole_scan import segment_in_tiles
from .io.mesh import Mesh
from .io.scans import Scan, load_scan, name_of, usual_spacing
from .plugins import load_plugins
from .settings import ScanOptions, Units, Up
from .superpoints.partition import PartitionSettings, partition, settings_for
from .training.device import pick_device

MAX_VOXELS = 8_000_000  # Memory is about 2 GB for each million.
WIDE_SPACING = 0.05  # metres. ScanNet's points are closer, so this suits a model with finer voxels too.


class Model:
    def __init__(self, path: str | PathLike[str] = SHIPPED, plugins: Iterable[str | PathLike[str]] = ()) -> None:
        """From a model's name or folder. `plugins` define the kinds of backbone or decoder that are not built in."""
        load_plugins(plugins)
        folder = self.folder = ModelFolder.open(path)
        with reading(folder.weights, RuntimeError):
            self.predictor = Predictor.load(folder.weights, folder.inference, pick_device(), folder.inference.eps)
            self.superpoints = superpoints_of(folder.details)
        self.classes, self.caution = folder.classes, folder.caution
        if self.caution:
            warnings.warn(self.caution, stacklevel=2)

    def method_for(self, mesh: Mesh) -> PartitionSettings:
        """Of superpoints. A model that was trained on clouds alone takes a mesh as a cloud."""
        if "spacing" in self.folder.details["superpoints"]:
            return self.superpoints.cloud
        return settings_for(mesh, self.superpoints)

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
        loaded = load_scan(source, ScanOptions(units=units, up=up, columns=columns))
        return self.segment_loaded(loaded, name_of(source), min_confidence, ignore_faces)

    def segment_loaded(self, loaded: Scan, name: str, min_confidence: float, ignore_faces: bool) -> Segmentation:
        """Errors give the scan's `name`."""
        mesh = filled_in(loaded.mesh)
        if mesh is loaded.mesh and is_trained_in_place(self.folder.details):
            mesh = mesh._replace(xyz=loaded.in_place())
        segment = partial(self._segment_tile, name=name, ignore_faces=ignore_faces)
        knows_ceilings = "ceiling" in map(str.casefold, self.classes.values())
        prediction = segment_in_tiles(mesh, segment, self.folder.room_side, knows_ceilings)
        return Segmentation.of(loaded, prediction, min_confidence, self.classes, self.caution, self._too_sparse(mesh))

    def _segment_tile(self, mesh: Mesh, name: str, ignore_faces: bool) -> Prediction:
        sampler = self.predictor.sampler
        with reading(name, InputError):
            voxels = count_voxels(mesh.xyz / sampler.settings.voxel_size) if len(mesh.xyz) > MAX_VOXELS else 0
            if voxels > MAX_VOXELS:
                raise ValueError(f"one room of it has {voxels:,} voxels, over the limit of {MAX_VOXELS:,}; split it")
        superpoint = np.zeros(len(mesh.xyz), np.int32)
        if sampler.superpoint_pooling:
            superpoint = partition(mesh, self.superpoints.cloud if ignore_faces else self.method_for(mesh), name)
        with reading(name, InputError):
            sample = sampler(Scene(mesh.xyz, mesh.rgb, superpoint))
        try:
            found = self.predictor(sample)
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        return found._replace(point_token=superpoint) if found.point_token is None else found

    def _too_sparse(self, mesh: Mesh) -> str | None:
        widest = max(self.predictor.sampler.settings.voxel_size, WIDE_SPACING)
        if len(mesh.faces) or len(mesh.xyz) < 2 or (spacing := usual_spacing(mesh.xyz)) <= widest:
            return None
        return f"its points are {100 * spacing:.0f} cm apart, and this model needs {100 * widest:.0f} cm or less"
