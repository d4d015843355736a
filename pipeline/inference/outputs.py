"""Replaces a scan's output files as a set, and only if they are as superseg left them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson

from ..errors import InputError
from ..io.files import file_hash, write_json

VERSION = 1  # of the hidden file of hashes
SIGNATURE = "instances by superseg, version 1"  # near the start of a PLY or a page


@contextmanager
def replacing_own(stem: Path, suffixes: tuple[str, ...]) -> Iterator[dict[str, Path]]:
    """Gives a path to write for each suffix. Those that are written replace `<stem>.<suffix>`; the others remove it."""
    paths, ledger = {suffix: Path(f"{stem}.{suffix}") for suffix in suffixes}, stem.with_name(f".{stem.name}.superseg")
    ours = []
    with suppress(OSError, ValueError, KeyError, TypeError):  # Without it, no file is known to be ours.
        ours = orjson.loads(ledger.read_bytes())["hashes"]
    present = {path: file_hash(path) for path in paths.values() if path.exists()}
    stem.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", stem.parent) as scratch:
        yield (new := {suffix: Path(scratch, suffix) for suffix in suffixes})
        written = [file_hash(path) for path in new.values() if path.exists()]
        for path, digest in present.items():
            if digest not in ours and digest not in written:
                raise InputError(
                    f"{path}: it was edited, or superseg did not write it, so it is not replaced; move it away"
                )
        write_json(ledger, {"version": VERSION, "hashes": [*written, *present.values()]})  # A kill may leave either.
        for suffix, path in paths.items():
            if new[suffix].exists():
                new[suffix].replace(path)
            else:
                path.unlink(missing_ok=True)
