"""A model by its name. A released one is downloaded and converted once, and then kept in the user's cache."""

import os
import sys
import zipfile
from pathlib import Path, PurePosixPath

from filelock import FileLock
from platformdirs import user_cache_path

from ..errors import InputError
from .catalogue import MASK3D_SOURCE, MASK3D_URL, RELEASES, SHIPPED, SHIPPED_FOLDER, TERMS

CONVERSION = 1  # A new one converts the files again.


def named_model(name: str) -> Path:
    """Its folder."""
    if name == SHIPPED:
        return SHIPPED_FOLDER
    release, cache = RELEASES[name], user_cache_path("superseg") / "models"
    folder, checkpoint = cache / f"{name}-v{CONVERSION}", cache / PurePosixPath(release.file).name
    if (folder / "model.safetensors").exists():
        return folder
    from .importing import import_checkpoint

    with FileLock(cache / f".{name}.lock"):
        if not (folder / "model.safetensors").exists():
            print(f"{name} is {MASK3D_SOURCE}.\nIts training data is under {TERMS[release.dataset]}.", file=sys.stderr)
            if not checkpoint.exists():
                _download(release.file, checkpoint)
            try:
                import_checkpoint(checkpoint, folder)
            except InputError as error:
                raise InputError(f"{error}. Delete that file to download it again.") from error
    return folder


def _download(file: str, path: Path) -> None:
    from tqdm import tqdm

    from ..io.download import fetch

    mirror = os.environ.get("SUPERSEG_MASK3D_URL") or MASK3D_URL
    try:
        with tqdm(desc=path.name, unit="B", unit_scale=True, mininterval=1) as progress:
            fetch(f"{mirror.rstrip('/')}/{file}", path, _verify, progress)
    except InputError as error:
        cause = str(error).partition(". ")[0]
        raise InputError(
            f"{cause}. The same command resumes it. Or get {MASK3D_URL}/{file} in another way, and put it at {path}"
        ) from error


def _verify(path: Path) -> None:
    """No hashes are published, but a zip has a checksum for each member."""
    try:
        with zipfile.ZipFile(path) as archive:
            damaged = archive.testzip()
    except zipfile.BadZipFile:
        damaged = "it"
    if damaged:
        raise InputError(f"{path}: it arrived damaged")
