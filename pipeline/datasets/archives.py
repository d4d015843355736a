"""Zip and tar archives of raw datasets, with any folders around the data."""

import hashlib
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError, reading, some
from .spec import Kind, missing_files, raw_files

ANNOTATION = re.compile(r"(?:.*/)?(Area_[1-6]/[^./][^/]*/Annotations/[^./][^/]*\.txt)", re.IGNORECASE)
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
MAX_MEMBER_BYTES = 3_000_000_000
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


def room_of_member(member: str) -> str | None:
    match = ANNOTATION.fullmatch(member)
    return "_".join(match[1].split("/")[:2]) if match else None


def unpack(archive: Path, kind: Kind, names: list[str], root: Path) -> None:
    """Writes only the files that these scenes are made from, under names of our own making."""
    rooms, written = set(names), set()
    wanted = set() if kind == "s3dis" else {path.as_posix() for path in raw_files(kind, Path(), names)}

    def place_of(member: str) -> str | None:
        tails = ("/".join(member.split("/")[-depth:]) for depth in ((4,) if kind == "s3dis" else (1, 3)))
        return next((tail for tail in tails if tail in wanted or room_of_member(tail) in rooms), None)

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
    if missing := missing_files(kind, root, names):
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
