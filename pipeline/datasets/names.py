"""Lists of scene names."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError, reading, some


def read_names(path: Path, spellings: Mapping[str, str] = {}) -> list[str]:
    """Scene names, sorted so that their order in the file changes nothing. A known spelling may hold any character."""
    with reading(path):
        words: list[str] = []
        for line in path.expanduser().read_text("utf-8-sig").splitlines():
            words += [line.strip()] if line.strip() in spellings else re.findall(r"[^\s,;\"']+", line.partition("#")[0])
    return _checked([spellings.get(word, word) for word in words], path)


def given_names(given: Path | list[str], key: str, spellings: Mapping[str, str] = {}) -> list[str]:
    if isinstance(given, Path):
        return read_names(given, spellings)
    return _checked([spellings.get(word, word) for word in given], key)


def _checked(names: list[str], source: object) -> list[str]:
    if not names:
        raise InputError(f"{source}: no scene names")
    if odd := [name for name in names if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,150}", name)]:
        raise InputError(f"{source}: not a scene name: {some([ascii(name) for name in odd])}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source}: listed twice: {some(repeated)}")
    return sorted(names)
