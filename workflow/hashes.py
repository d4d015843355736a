"""Identifies raw files by their contents."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import orjson

from superseg.pipeline.files import file_hash, write_json


def content_hashes(files: list[Path], memo: Path) -> dict[Path, str]:
    """Content hashes, so that moving or touching the data retrains nothing. Only changed files are read."""
    known: dict[str, str] = {}
    with suppress(FileNotFoundError):
        known = orjson.loads(memo.read_bytes())
    stats = {path: path.stat() for path in files}
    stamps = {path: f"{path}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for path, s in stats.items()}
    if unknown := [path for path in files if stamps[path] not in known]:
        with ThreadPoolExecutor() as pool:
            known |= zip(map(stamps.__getitem__, unknown), pool.map(file_hash, unknown))
        write_json(memo, known)
    return {path: known[stamps[path]] for path in files}
