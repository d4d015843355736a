"""Knows an archive by its contents before it is downloaded, so that no part of its address is ever stored."""

from pathlib import Path

from superseg.pipeline.datasets.archives import HEAD_BYTES, fingerprint
from superseg.pipeline.io.files import value_hash, write_json
from superseg.pipeline.jobs.store import DOWNLOADS_MEMO

from .hashes import read_memo


def archive_release(url: str, store: Path) -> str:
    """The server is asked once for each address. A new token or mirror then gives the same answer."""
    known = read_memo(store / DOWNLOADS_MEMO)
    if (key := value_hash(url)) not in known:
        from superseg.pipeline.io.download import peek  # Most plans need no network.

        known[key] = fingerprint(*peek(url, "S3DIS's archive", HEAD_BYTES))
        write_json(store / DOWNLOADS_MEMO, known)
    return known[key]
