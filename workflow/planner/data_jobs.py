"""The jobs that lead from raw files to prepared scenes."""

from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from superseg.pipeline.datasets.archives import fingerprints_of
from superseg.pipeline.datasets.s3dis_files import area_of
from superseg.pipeline.jobs.store import ARCHIVE
from superseg.pipeline.settings import ScanOptions, SuperpointSettings, UnnamedLabels

from ..inputs.datasets import Dataset
from ..inputs.locations import Archive, Download, Folder
from .graph import Graph

SHARD_SIZE = 100


class Raw(NamedTuple):
    """A shard's raw files: the output of a job, or a user's folder and their hash."""

    jobs: list[str]
    folder: Path | None = None
    fingerprint: str | None = None


class Intake:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._prepared: dict[object, str] = {}

    def scenes(self, dataset: Dataset, names: list[str], superpoints: SuperpointSettings) -> list[str]:
        jobs = []
        for shard in shards(dataset, names):
            if (key := (dataset.kind, *shard, superpoints)) not in self._prepared:
                self._prepared[key] = self._prepare(dataset, shard, superpoints)
            jobs.append(self._prepared[key])
        return jobs

    def _prepare(self, dataset: Dataset, names: list[str], superpoints: SuperpointSettings) -> str:
        raw = self.raw(dataset, names)
        settings: dict[str, Any] = {"dataset": dataset.kind, "names": names, "raw": raw.fingerprint}
        settings |= {"superpoints": method_of(dataset, superpoints)}
        settings |= {"labels": UnnamedLabels(**dict(dataset.labels))} if dataset.labels else {}
        settings |= {"options": dataset.options} if dataset.options not in (None, ScanOptions()) else {}
        label = f"{dataset.label}, {_span(names)}"
        prepare = self.graph.add("prepare", label, settings, raw.folder, raw=raw.jobs)
        if dataset.kind != "scannet_test":
            ceiling = self.graph.add("ceiling", label, {"class_ids": list(dataset.classes)}, scenes=[prepare])
            self.graph.followers[prepare] = [ceiling]
        return prepare

    def raw(self, dataset: Dataset, names: list[str]) -> Raw:
        add, label = self.graph.add, _span(names)
        shard = {"dataset": dataset.kind.removesuffix("200"), "names": names}  # ScanNet200 reads the same files.
        match dataset.origin:
            case Folder() as folder:
                return Raw([], folder.path, folder.fingerprint(dataset.kind, names))
            case Archive() as archive:
                return Raw([add("unpack", label, shard | {"raw": archive.hash}, archive.path)])
            case Download() as download if dataset.kind == "s3dis":
                whole = add("download", "S3DIS", self._archive_settings(download))
                return Raw([add("unpack", label, shard | {"raw": None}, archive=[whole])])
            case Download() as download:
                return Raw([add("download", label, shard | vars(download))])
            case rooms:
                return Raw([add("generate", label, shard | {"seed": rooms.seed, "spacing": rooms.spacing})])

    def _archive_settings(self, download: Download) -> dict[str, Any]:
        """An archive that is already in the store keeps its job, and so its trainings, whatever that job called it."""
        for job, record in self.graph.history.records("download").items():
            archive, checksum = self.graph.store / job / ARCHIVE, record["settings"]["checksum"]
            if checksum == download.checksum and archive.exists() and download.release in fingerprints_of(archive):
                return record["settings"]
        return {"dataset": "s3dis", "names": [], **vars(download)}


def shards(dataset: Dataset, names: list[str]) -> list[list[str]]:
    """None spans two of S3DIS's areas, so the six folds share them."""
    groups = [list(group) for _, group in groupby(names, area_of)] if dataset.kind == "s3dis" else [names]
    return [group[start : start + SHARD_SIZE] for group in groups for start in range(0, len(group), SHARD_SIZE)]


def method_of(dataset: Dataset, superpoints: SuperpointSettings) -> object:
    """Only the settings that the dataset uses, so that the others rerun nothing."""
    return superpoints if dataset.labels else superpoints.cloud if dataset.kind == "s3dis" else superpoints.mesh


def _span(names: list[str]) -> str:
    return f"{names[0]} to {names[-1]}"
