"""Downloads a shard of ScanNet's files, or S3DIS's archive."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson
from tqdm import tqdm

from ..datasets.archives import fingerprints_of, member_names
from ..datasets.scannet import LABEL_MAP, read_label_map
from ..datasets.spec import dataset_of
from ..errors import InputError, reading, some
from ..io.download import fetch
from ..io.mesh import read_mesh
from ..jobs.store import ARCHIVE, DOWNLOADS_MEMO, Work

CONNECTIONS = 6


def run(work: Work, dataset: str, names: list[str], release: str, checksum: str | None) -> dict[str, float]:
    """The address comes through the environment, so that no record, log or command line holds it."""
    url = os.environ[f"SUPERSEG_{dataset.removesuffix('_test').upper()}_URL"]
    with tqdm(desc=f"[download {work.job.label}]", unit="B", unit_scale=True, mininterval=2) as progress:
        if dataset == "s3dis":
            fetch(url, work.folder / ARCHIVE, member_names, progress)
            if release not in fingerprints_of(work.folder / ARCHIVE):
                (work.folder / ARCHIVE).unlink()
                (work.store / DOWNLOADS_MEMO).unlink(missing_ok=True)
                raise InputError("The server's archive has changed since this run was planned. Run the command again.")
            if checksum:
                _check_sum(work.folder / ARCHIVE, checksum)
        else:
            _fetch_scans(url.rstrip("/").removesuffix("/v2"), dataset_of(dataset).files(work.folder, names), progress)
    return {"megabytes": sum(path.stat().st_size for path in work.folder.rglob("*")) / 1e6}


def _fetch_scans(base: str, files: list[Path], progress: tqdm) -> None:
    readers: dict[str, Callable[[Path], object]] = {".tsv": read_label_map, ".ply": read_mesh, ".json": _verify_json}

    def get(path: Path) -> None:
        folder = "tasks" if path.name == LABEL_MAP else f"scans/{path.parent.name}"
        fetch(f"{base}/v2/{folder}/{path.name}", path, readers[path.suffix], progress)

    get(files[0])  # Alone, so that a wrong address fails once.
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        transfers = [pool.submit(get, path) for path in files[1:]]
    if failures := [str(error) for transfer in transfers if (error := transfer.exception())]:
        raise InputError(f"{len(failures)} files are missing; the same command tries them again. {some(failures)}")


def _verify_json(path: Path) -> None:
    with reading(path):
        orjson.loads(path.read_text("utf-8-sig"))


def _check_sum(path: Path, checksum: str) -> None:
    """Not retried: a mistyped checksum would cost gigabytes each time."""
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "md5" if len(checksum) == 32 else "sha256").hexdigest()
    if found != checksum.lower():
        raise InputError(f"{path}: its checksum is {found}, not {checksum}. Delete it to download it again.")
