"""The stamps in `results/<preset>/`. Each says which files of the store one target's files are copies of."""

from contextlib import suppress
from pathlib import Path

import orjson

OUTDATED = "outdated"  # the folder of files that the configuration no longer gives


def stamps_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(".sources/*/[!.]*"))


def read_stamp(stamp: Path) -> dict[str, str]:
    """From a path in the folder to one in the store. A stamp that cannot be read names nothing."""
    with suppress(OSError, ValueError, AttributeError):
        return {name: source for name, source in orjson.loads(stamp.read_bytes()).items() if _is_inside(name, source)}
    return {}


def _is_inside(*paths: str) -> bool:
    return not any(path.startswith("/") or ".." in path.split("/") for path in paths)
