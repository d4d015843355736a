"""What a dataset must say of itself: its classes, its splits, its files, and how to read them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, SerializeAsAny, field_serializer

from superseg.model.kinds import Kind, chosen_from

from ..io.mesh import Mesh
from .kinds import DATASETS

Report = Callable[[str], object]  # It is told of each repair, for the log and the job's record.


class RawScan(NamedTuple):
    mesh: Mesh  # in metres, with z up; a cloud has no faces
    label: np.ndarray | None = None  # [N] class ids
    instance: np.ndarray | None = None  # [N] from 1, or 0
    vertex: np.ndarray | slice = slice(None)  # [N] each point's vertex, where the mesh has merged some
    segment: np.ndarray | None = None  # [N] from 0: the dataset's own superpoints
    ids: np.ndarray | None = None  # [N] the file's own instance ids, if they are not `instance`


class Dataset(Kind):
    """Its fields are the settings of its reader."""

    title: ClassVar[str] = ""  # for tables; by default its kind
    geometry: ClassVar[Literal["mesh", "cloud", "either"]] = "either"  # which decides the method of superpoints
    label_ids: ClassVar[str | None] = "the dataset's"  # whose they are, for the metadata of a prepared scene

    # The classes that are learned and scored: their names by id.
    classes: Annotated[dict[Annotated[int, Field(gt=-(2**31), lt=2**31)], str], Field(min_length=1, max_length=1000)]

    def splits(self, root: Path) -> dict[str, list[str]]:
        """The names of the scans in `train` and in `val`, unless the user lists them."""
        return {}

    def files(self, root: Path, names: list[str]) -> list[Path]:
        """All that `read` opens. Their contents decide whether the scans are prepared again."""
        raise NotImplementedError

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        """One scan for each name."""
        raise NotImplementedError

    def groups(self) -> dict[str, list[int]]:
        """Sets of classes that get a mean of their own."""
        return {}

    def missing(self, root: Path, names: list[str]) -> list[str]:
        return [path.relative_to(root).as_posix() for path in self.files(root, names) if not path.is_file()]

    def wanted(self, names: list[str]) -> Callable[[str], bool]:
        """Tells whether these scans need a path, for taking them out of an archive."""
        return {path.as_posix() for path in self.files(Path(), names)}.__contains__

    @field_serializer("classes", when_used="json")
    def _without_names(self, classes: dict[int, str]) -> dict[int, str]:
        """In a job's settings, so that renaming a class prepares and trains nothing again."""
        return {label: str(label) for label in classes}


AnyDataset = Annotated[SerializeAsAny[Dataset], chosen_from(DATASETS)]


def dataset_of(kind: str) -> Dataset:
    """With its default settings."""
    return resolve_name(DATASETS[kind])(kind=kind)


def official_names(split: str) -> list[str]:
    return sorted((Path(__file__).with_name("splits") / f"{split}.txt").read_text("utf-8").split())
