"""The format and version that each of our binary files states."""

from typing import Any

import orjson

VERSIONS = {"scene": 1, "predictions": 1, "candidates": 1, "overlaps": 1, "backbone": 1, "model": 1, "features": 1}


def stamp(kind: str, details: dict[str, Any]) -> bytes:
    return orjson.dumps({"format": kind, "version": VERSIONS[kind], **details})


def read_stamp(text: str | bytes | None, kind: str) -> dict[str, Any]:
    details = orjson.loads(text or "{}")
    if not isinstance(details, dict) or (details.get("format"), details.get("version")) != (kind, VERSIONS[kind]):
        raise ValueError(f"not a superseg {kind} file of version {VERSIONS[kind]}")
    return details
