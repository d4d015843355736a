"""Superpoints by whichever method suits the scan."""

import numpy as np

from ..errors import InputError
from ..io.mesh import Mesh
from ..settings import CloudSuperpointSettings, MeshSuperpointSettings, SuperpointSettings
from .mesh import mesh_superpoints

PartitionSettings = MeshSuperpointSettings | CloudSuperpointSettings


def settings_for(scan: Mesh, settings: SuperpointSettings) -> PartitionSettings:
    """Faces are of no use if they leave many vertices out."""
    meshed = np.count_nonzero(np.bincount(scan.faces.ravel())) > 0.9 * len(scan.xyz)
    return settings.mesh if meshed else settings.cloud


def partition(scan: Mesh, settings: PartitionSettings, source: object) -> np.ndarray:
    """[N] labels from 0. Errors name `source`."""
    if isinstance(settings, MeshSuperpointSettings):
        if not len(scan.faces):
            raise InputError(f"{source}: it has no faces")
        return mesh_superpoints(scan, settings)
    from .cloud import cloud_superpoints  # Meshes need not wait for SciPy's import.

    try:
        return cloud_superpoints(scan.xyz, scan.rgb, settings)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def describe(settings: PartitionSettings) -> dict[str, object]:
    method = "segmentator" if isinstance(settings, MeshSuperpointSettings) else "region merging"
    return {"method": method, **settings.model_dump(exclude={"from_dataset"})}
