"""The jobs that lead from raw files to prepared scenes."""

from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from superseg.pipeline.datasets.archives import fingerprints_of
from superseg.pipeline.jobs.store import ARCHIVE
from superseg.pipeline.settings import SuperpointSettings

from ..inputs.datasets import Selection
from ..inputs.locations import Archive, Download, Folder
from .graph import Graph

SHARD_SIZE = 100


class Raw(NamedTuple):
    """A shard's raw files: the output of a job, or a user's folder and their hash."""

    jobs: list[str]
    folder: Path | None = None
    fingerprint: str | None = None


class DataJobs:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._prepared: dict[object, str] = {}

    def scenes(self, dataset: Selection, names: list[str], superpoints: SuperpointSettings) -> list[str]:
        jobs = []
        for shard in shards(dataset, names):
            if (key := (dataset.kind, *shard, superpoints)) not in self._prepared:
                self._prepared[key] = self._prepare(dataset, shard, superpoints)
            jobs.append(self._prepared[key])
        return jobs

    def _prepare(self, dataset: Selection, names: list[str], superpoints: SuperpointSettings) -> str:
        raw = self.raw(dataset, names)
        settings = {
            "dataset": dataset.spec,
            "names": names,
            "raw": raw.fingerprint,
            "superpoints": method_of(dataset, superpoints),
        }
        label = f"{dataset.label}, {_span(names)}"
        prepare = self.graph.add("prepare", label, settings, raw.folder, raw=raw.jobs)
        if dataset.kind != "scannet_test":
            ceiling = self.graph.add("ceiling", label, {"class_ids": list(dataset.classes)}, scenes=[prepare])
            self.graph.next_jobs[prepare] = [ceiling]
        return prepare

    def raw(self, dataset: Selection, names: list[str]) -> Raw:
        add, label = self.graph.add, _span(names)
        shard = {"dataset": dataset.kind.removesuffix("200"), "names": names}  # ScanNet200 reads the same files.
        match dataset.location:
            case Folder() as folder:
                return Raw([], folder.path, folder.fingerprint(dataset.spec, names))
            case Archive() as archive:
                return Raw([add("unpack", label, shard | {"raw": archive.hash}, archive.path)])
            case Download() as download if dataset.kind == "s3dis":
                whole = add("download", "S3DIS", self._archive_settings(download))
                return Raw([add("unpack", label, shard | {"raw": None}, archive=[whole])])
            case Download() as download:
                return Raw([add("download", label, shard | vars(download))])
            case rooms:
                settings = {"generator": shard["dataset"], "names": names, "seed": rooms.seed, "spacing": rooms.spacing}
                return Raw([add("generate", label, settings)])

    def _archive_settings(self, download: Download) -> dict[str, Any]:
        """An archive that is already in the store keeps its job, and so its trainings, whatever that job called it."""
        for job, record in self.graph.history.records("download").items():
            archive, checksum = self.graph.store / job / ARCHIVE, record["settings"]["checksum"]
            if checksum == download.checksum and archive.exists() and download.release in fingerprints_of(archive):
                return record["settings"]
        return {"dataset": "s3dis", "names": [], **vars(download)}


def shards(dataset: Selection, names: list[str]) -> list[list[str]]:
    """None spans two folds, so all folds' trainings share them."""
    groups = [list(group) for _, group in groupby(names, dataset.fold_of)]
    return [group[start : start + SHARD_SIZE] for group in groups for start in range(0, len(group), SHARD_SIZE)]


def method_of(dataset: Selection, superpoints: SuperpointSettings) -> object:
    """Only the settings that the dataset uses, so that the others rerun nothing."""
    geometry = dataset.spec.geometry
    return superpoints if geometry == "either" else getattr(superpoints, geometry)


def _span(names: list[str]) -> str:
    return f"{names[0]} to {names[-1]}"
