"""Where a dataset's raw files come from."""

from dataclasses import dataclass
from pathlib import Path

from superseg.pipeline.datasets.spec import Kind, missing_files, raw_files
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

    def fingerprint(self, kind: Kind, names: list[str]) -> str:
        files = raw_files(kind, self.path, names)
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


Origin = RoomSettings | Folder | Archive | Download


def find_origin(given: Licensed, kind: Kind, names: list[str], store: Path) -> Origin:
    if given.folder:
        return find_folder(given.folder, kind, names, store)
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


def find_folder(folder: Path, kind: Kind, names: list[str], store: Path) -> Folder:
    folder = folder.expanduser()
    if missing := missing_files(kind, folder, names):
        problem = f"{folder} lacks {len(missing)} {'rooms' if kind == 's3dis' else 'files'}: {some(missing)}."
        if kind == "scannet_test":
            raise NotConfigured(f"{problem} To go without a submission, set data.scannet.test to [].")
        raise InputError(problem)
    memo = store / f"{kind.removesuffix('200')}-hashes.json"
    return Folder(folder, content_hashes(raw_files(kind, folder, names), memo))
