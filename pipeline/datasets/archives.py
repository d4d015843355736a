"""Zip and tar archives of raw datasets, with any folders around the data."""

import hashlib
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError, reading, some
from .spec import Dataset

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
MAX_MEMBER_BYTES = 3_000_000_000
MAX_DEPTH = 4  # of a file within its dataset
HEAD_BYTES = 2**20


def fingerprint(head: bytes, size: int | None) -> str:
    """Tells releases apart by an archive's first `HEAD_BYTES` and its size. A server may not give the size."""
    variant = "aligned" if b"aligned" in head[:1000].lower() else "plain"  # The first member's name is there.
    return f"{variant}-{size or 'any'}-{hashlib.sha256(head).hexdigest()[:16]}"


def fingerprints_of(archive: Path) -> list[str]:
    with archive.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return [fingerprint(head, size) for size in (archive.stat().st_size, None)]


def member_names(archive: Path) -> list[str]:
    with reading(archive, *DAMAGE):
        return [name for name, _, _ in _members(archive)]


def unpack(archive: Path, dataset: Dataset, names: list[str], root: Path) -> None:
    """Writes only the files that these scenes are made from, under names of our own making."""
    is_wanted = dataset.wanted(names)
    written = set()

    def place_of(member: str) -> str | None:
        parts = member.split("/")
        tails = ("/".join(parts[-depth:]) for depth in range(1, MAX_DEPTH + 1))
        return next(filter(is_wanted, tails), None)

    with reading(archive, *DAMAGE):
        for member, size, open_member in _members(archive):
            if not (place := place_of(member)):
                continue
            if place in written or size > MAX_MEMBER_BYTES:
                raise ValueError(f"{member} is there twice, or is over the limit of {MAX_MEMBER_BYTES:,} bytes")
            written.add(place)
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            with open_member() as source, (root / place).open("wb") as target:
                shutil.copyfileobj(source, target)
    if missing := dataset.missing(root, names):
        raise InputError(f"{archive} lacks {some(missing)}")


def _members(archive: Path) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """Each plain file's name and size, and a way to open it."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            files = [info for info in zipped.infolist() if not info.is_dir()]
            yield from ((f.filename.replace("\\", "/"), f.file_size, partial(zipped.open, f)) for f in files)
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield from ((f.name, f.size, partial(tar.extractfile, f)) for f in tar if f.isfile())
    else:
        raise ValueError("it is not a whole zip or tar archive")
