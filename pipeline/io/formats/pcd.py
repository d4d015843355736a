"""The Point Cloud Library's PCD."""

from itertools import islice
from pathlib import Path

import numpy as np
from pypcd4 import MetaData, PointCloud

from ..mesh import check_count, fields_of
from .scan_file import Request, ScanFile, parsing


def read(path: Path, request: Request) -> ScanFile:
    with parsing("PCD"), path.open(encoding="ascii", errors="replace") as file:
        points = MetaData.parse_header([line.strip() for line in islice(file, 100)]).points
    check_count(points)
    with parsing("PCD"):
        records = np.atleast_1d(PointCloud.from_path(path).pc_data)
    if len(records) != points:
        raise ValueError(f"it holds {len(records):,} points, not the {points:,} of its header")
    fields = fields_of(records)
    # In a text file, PCL writes a colour's bits as a whole number, although it declares a float.
    if "rgb" in fields and fields["rgb"].dtype.kind == "f" and (fields["rgb"] == fields["rgb"].round()).all():
        fields["rgb"] = fields["rgb"].astype(np.int64) if fields["rgb"].min() >= 0 else fields["rgb"]
    return ScanFile.of(fields)
