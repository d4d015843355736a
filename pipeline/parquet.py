"""Parquet files that state their format and version."""

from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from .errors import reading
from .files import replacing

VERSIONS = {"scene": 1, "predictions": 1, "candidates": 1, "overlaps": 1}


def write_table(path: Path, table: pa.Table, kind: str, **details: Any) -> None:
    metadata = orjson.dumps({"format": kind, "version": VERSIONS[kind], **details})
    with replacing(path) as temporary:
        table = table.replace_schema_metadata({"superseg": metadata})
        pq.write_table(table, temporary, compression="lz4", use_dictionary=False, write_statistics=False)


def read_table(path: Path, kind: str) -> tuple[pa.Table, dict[str, Any]]:
    with reading(path, pa.ArrowException), pq.ParquetFile(path) as file:
        details = orjson.loads((file.schema_arrow.metadata or {}).get(b"superseg", b"{}"))
        if (details.get("format"), details.get("version")) != (kind, VERSIONS[kind]):
            raise ValueError(f"not a superseg {kind} file of version {VERSIONS[kind]}")
        return file.read(use_threads=False), details
