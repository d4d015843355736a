"""Lists of scene names."""

import re
from collections import Counter
from pathlib import Path

from superseg.pipeline.errors import InputError, reading

from .config import HERE


def official(name: str) -> list[str]:
    return read_names(HERE / "splits" / f"{name}.txt")


def read_names(path: Path) -> list[str]:
    """Scene names, sorted so that their order in the file changes nothing."""
    with reading(path):
        lines = (line.partition("#")[0] for line in path.expanduser().read_text("utf-8-sig").splitlines())
        return _checked([name for line in lines for name in re.findall(r"[^\s,;\"']+", line)], path)


def given_names(given: Path | list[str], key: str) -> list[str]:
    return read_names(given) if isinstance(given, Path) else _checked(given, key)


def _checked(names: list[str], source: object) -> list[str]:
    if not names:
        raise InputError(f"{source}: no scene names")
    if odd := [name for name in names if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,150}", name)]:
        raise InputError(f"{source}: not a scene name: {some([ascii(name) for name in odd])}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source}: listed twice: {some(repeated)}")
    return sorted(names)


def some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
