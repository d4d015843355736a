"""From a dataset's raw scan to a scene."""

import numpy as np

from ..datasets.spec import RawScan
from ..errors import InputError
from ..superpoints.partition import PartitionSettings, describe, partition
from .scene import Scene


def prepared(scan: RawScan, method: PartitionSettings, source: str) -> tuple[Scene, dict[str, object]]:
    """The scene, and how its superpoints were made. Errors name `source`."""
    _check(scan, source)
    mesh, vertex = scan.mesh, scan.vertex
    if scan.segment is not None and getattr(method, "from_dataset", False):
        superpoint, described = scan.segment, dict[str, object](method="the dataset's")
    else:
        superpoint, described = partition(mesh, method, source), describe(method)
    return Scene(mesh.xyz[vertex], mesh.rgb[vertex], superpoint[vertex], scan.label, scan.instance), described


def _check(scan: RawScan, source: str) -> None:
    """Against the mistakes in a new reader that would otherwise train on wrong labels or colours."""
    mesh, label, instance, vertex, *_ = scan
    if mesh.rgb.dtype != np.uint8 or mesh.rgb.shape != mesh.xyz.shape or not np.isfinite(mesh.xyz).all():
        raise InputError(f"{source}: its reader must give finite [N, 3] positions, and [N, 3] colours as uint8")
    faces = mesh.faces
    if faces.shape[1:] != (3,) or (len(faces) and not 0 <= faces.min() <= faces.max() < len(mesh.xyz)):
        raise InputError(f"{source}: its reader must give [F, 3] faces of its own vertices")
    if label is None or instance is None:
        return
    if (
        not len(label) == len(instance) == len(mesh.xyz[vertex])
        or instance.dtype.kind not in "iu"
        or instance.min() < 0
    ):
        raise InputError(f"{source}: its reader must give each point a label, and an instance from 1, or 0 for none")
    label_of = np.zeros(instance.max() + 1, label.dtype)
    label_of[instance] = label
    if len(mixed := instance[(label_of[instance] != label) & (instance > 0)]):
        raise InputError(f"{source}: the points of instance {mixed[0]} have several labels")
