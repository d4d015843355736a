"""The raw files that scenes are made from."""

from pathlib import Path

from .s3dis_layout import annotation_files
from .scannet_layout import LABEL_MAP, scan_files


def raw_files(dataset: str, root: Path, names: list[str]) -> list[Path]:
    if dataset == "s3dis":
        return [path for name in names for path in annotation_files(root, name)]
    return [root / LABEL_MAP, *(path for name in names for path in scan_files(root, name))]
