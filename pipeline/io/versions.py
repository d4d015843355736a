"""The format and version that each of our binary files states."""

from typing import Any

import orjson

VERSIONS = {"scene": 1, "predictions": 1, "candidates": 1, "overlaps": 1, "backbone": 1, "model": 1, "features": 2}


def stamp(kind: str, details: dict[str, Any]) -> bytes:
    return orjson.dumps({"format": kind, "version": VERSIONS[kind], **details})


def read_stamp(text: str | bytes | None, kind: str) -> dict[str, Any]:
    details = orjson.loads(text or "{}")
    readable = range(1, VERSIONS[kind] + 1)
    if not isinstance(details, dict) or details.get("format") != kind or details.get("version") not in readable:
        raise ValueError(f"not a superseg {kind} file of version {' or '.join(map(str, readable))}")
    return details
