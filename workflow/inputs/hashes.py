"""Identifies raw files by their contents."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import orjson

from superseg.pipeline.io.files import file_hash, write_json


def read_memo(path: Path) -> dict[str, str]:
    """One that is missing or damaged is empty, and is then built again."""
    with suppress(OSError, ValueError, AttributeError):
        return {key: value for key, value in orjson.loads(path.read_bytes()).items() if isinstance(value, str)}
    return {}


def content_hashes(files: list[Path], memo: Path) -> dict[Path, str]:
    """Content hashes, so that moving or touching the data retrains nothing. Only changed files are read."""
    known = read_memo(memo)
    stats = {path: path.stat() for path in files}
    stamps = {path: f"{path}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for path, s in stats.items()}
    if unknown := [path for path in files if stamps[path] not in known]:
        with ThreadPoolExecutor() as pool:
            known |= zip(map(stamps.__getitem__, unknown), pool.map(file_hash, unknown))
        write_json(memo, known)
    return {path: known[stamps[path]] for path in files}
