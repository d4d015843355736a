"""Where a dataset's raw files come from."""

from dataclasses import dataclass
from pathlib import Path

from superseg.pipeline.datasets.spec import Dataset
from superseg.pipeline.errors import InputError, reading, some
from superseg.pipeline.io.files import value_hash
from superseg.pipeline.settings import RoomSettings

from ..config import Licensed, S3dis
from .downloads import archive_release
from .hashes import content_hashes


class NotConfigured(InputError):
    """Stops only the targets that need what is missing."""


@dataclass(frozen=True)
class Folder:
    path: Path
    hashes: dict[Path, str]

    def fingerprint(self, dataset: Dataset, names: list[str]) -> str:
        files = dataset.files(self.path, names)
        return value_hash({path.relative_to(self.path).as_posix(): self.hashes[path] for path in files})


@dataclass(frozen=True)
class Archive:
    path: Path
    hash: str


@dataclass(frozen=True)
class Download:
    """Known by its release and not by its address, so that a new mirror or token retrains nothing."""

    release: str
    checksum: str | None = None


Location = RoomSettings | Folder | Archive | Download


def find_location(given: Licensed, dataset: Dataset, names: list[str], store: Path) -> Location:
    if given.folder:
        return find_folder(given.folder, dataset, names, store)
    if given.archive:
        path = given.archive.expanduser()
        with reading(path):
            return Archive(path, content_hashes([path], store / "archive-hashes.json")[path])
    if not isinstance(given, S3dis):
        return Download("v2")
    try:
        return Download(archive_release(str(given.url), store), given.checksum)
    except InputError as error:
        raise NotConfigured(f"data.s3dis.url: {error}") from error


def find_folder(folder: Path, dataset: Dataset, names: list[str], store: Path) -> Folder:
    folder = folder.expanduser()
    if missing := dataset.missing(folder, names):
        problem = f"{folder} lacks {len(missing)} {'rooms' if dataset.kind == 's3dis' else 'files'}: {some(missing)}."
        if dataset.kind == "scannet_test":
            raise NotConfigured(f"{problem} To go without a submission, set data.scannet.test to [].")
        raise InputError(problem)
    memo = store / f"{dataset.kind.removesuffix('200')}-hashes.json"
    return Folder(folder, content_hashes(dataset.files(folder, names), memo))
