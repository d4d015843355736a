"""The sets of classes that `superseg score` knows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from ..datasets.spec import dataset_of
from ..errors import InputError, reading, some
from ..settings import Scoring


class ClassSet(NamedTuple):
    name: str  # of its ids
    scoring: Scoring
    highest: int | None  # of the dataset's ids, scored or not

    def check(self, ids: np.ndarray, source: object) -> None:
        """An id of another dataset means that all are, although some would pass for ours."""
        if self.highest and len(foreign := np.unique(ids[(ids < -1) | (ids > self.highest)])):
            raise InputError(
                f"{source}: {self.name} has no id {some(list(map(str, foreign)))}. Choose the dataset's with --classes."
            )


def class_set(name: str) -> ClassSet:
    match name.lower():
        case "scannet" | "nyu40":
            return ClassSet("NYU40", _scoring("scannet"), 40)
        case "scannet200":
            return ClassSet("ScanNet200", _scoring("scannet200"), 1357)  # the label map's last
        case "s3dis":
            return ClassSet("S3DIS", _scoring("s3dis"), 13)
    if not Path(name).is_file():
        raise InputError(f"--classes {name}: give scannet, scannet200, s3dis, or a YAML file of id: name")
    with reading(name):
        try:
            classes = {int(number): str(label) for number, label in yaml.safe_load(Path(name).read_bytes()).items()}
        except (yaml.YAMLError, AttributeError, ValueError):
            raise ValueError("each line must be a class's id and name, such as `5: chair`") from None
        if len(set(classes.values())) < len(classes):
            raise ValueError("two classes have one name")
    return ClassSet("class", Scoring(classes=classes), None)


def _scoring(kind: str) -> Scoring:
    dataset = dataset_of(kind)
    return Scoring(classes=dataset.classes, groups=dataset.groups())
