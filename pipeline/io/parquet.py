"""Parquet files that state their format and version."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import reading
from .files import replacing
from .versions import read_stamp, stamp


def write_table(path: Path, table: pa.Table, kind: str, **details: Any) -> None:
    with replacing(path) as temporary:
        table = table.replace_schema_metadata({"superseg": stamp(kind, details)})
        pq.write_table(table, temporary, compression="lz4", use_dictionary=False, write_statistics=False)


def read_table(path: Path, kind: str) -> tuple[pa.Table, dict[str, Any]]:
    with reading(path, pa.ArrowException), pq.ParquetFile(path) as file:
        details = read_stamp((file.schema_arrow.metadata or {}).get(b"superseg"), kind)
        return file.read(use_threads=False), details
