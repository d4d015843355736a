"""Checks a dataset's prepared scenes as a whole. Every training on them waits for this."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..data.scene import Scene
from ..data.split import Split
from ..errors import InputError, some
from ..geometry.voxels import bounds
from ..jobs.store import Work
from ..scoring.precision import MIN_POINTS
from ..settings import ON_PURPOSE

SAME_PLACE = 0.002  # metres; saving a scan again moves its points by less


class Summary(NamedTuple):
    size: np.ndarray  # [3] metres
    objects: int  # of listed classes, and large enough to be scored
    labels: set[int]  # of all its objects


def run(work: Work, classes: dict[int, str], allow_copies: bool) -> dict[str, float]:
    train, scored = Split(work.inputs("scenes")), Split(work.inputs("scored"))
    trained, validation = ([_summary(split[n], list(classes)) for n in range(len(split))] for split in (train, scored))
    for role, summaries in (("training", trained), ("validation", validation)):
        if not any(summary.objects for summary in summaries):
            found = some([str(label) for label in sorted(set().union(*(s.labels for s in summaries)))]) or "none"
            raise InputError(
                f"The {role} scans hold no object of a listed class with {MIN_POINTS} points or more. "
                f"The listed ids are {some(list(map(str, classes)))}; their objects have the labels {found}."
            )
    sizes = np.array([summary.size for summary in trained])
    copies = [
        f"{scored.names[number]} (of {train.names[other]})"
        for number, summary in enumerate(() if allow_copies else validation)
        for other in np.flatnonzero((abs(sizes - summary.size) < 10 * SAME_PLACE).all(1)).tolist()
        if _same_points(scored[number], train[other])
    ]
    if copies:
        raise InputError(f"These validation scans are copies of training scans: {some(copies)}. {ON_PURPOSE}")
    return {"training_objects": sum(s.objects for s in trained), "scored_objects": sum(s.objects for s in validation)}


def _summary(scene: Scene, class_ids: list[int]) -> Summary:
    assert scene.label is not None and scene.instance is not None
    objects = np.count_nonzero(np.bincount(scene.objects(class_ids)[0] + 1)[1:] >= MIN_POINTS)
    labels = set(np.unique(scene.label[scene.instance > 0]).tolist())
    return Summary(np.ptp(bounds(scene.xyz), axis=0), int(objects), labels)


def _same_points(scene: Scene, other: Scene) -> bool:
    """In any order and at any offset. Generated rooms can share their walls, so nearly all points must agree."""
    ours, theirs = (own.xyz - bounds(own.xyz)[0] for own in (scene, other))
    distances = KDTree(theirs).query(ours[:: len(ours) // 5000 + 1], distance_upper_bound=SAME_PLACE)[0]
    return bool(np.isfinite(distances).mean() > 0.98)
