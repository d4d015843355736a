"""The raw files that scenes are made from. The planner imports this, so it stays light."""

from collections import Counter
from pathlib import Path
from typing import Literal

from ..io.suffixes import SUFFIXES
from . import s3dis_files
from .s3dis_files import annotation_files
from .scannet_files import CLASSES, LABEL_MAP, scan_files, scannet200, unlabelled_mesh

Kind = Literal["scannet", "scannet200", "scannet_test", "s3dis", "own"]


def classes_of(kind: Kind) -> dict[int, str]:
    return scannet200()[0] if kind == "scannet200" else s3dis_files.CLASSES if kind == "s3dis" else CLASSES


def raw_files(kind: Kind, root: Path, names: list[str]) -> list[Path]:
    if kind == "own":
        files = own_files(root)
        return [files.get(name, root / f"{name}.ply") for name in names]
    if kind == "s3dis":
        return [path for name in names for path in annotation_files(root, name)]
    if kind == "scannet_test":
        return [unlabelled_mesh(root, name) for name in names]
    return [root / LABEL_MAP, *(path for name in names for path in scan_files(root, name))]


def missing_files(kind: Kind, root: Path, names: list[str]) -> list[str]:
    if kind == "s3dis":
        return [name for name in names if not annotation_files(root, name)]
    return [path.relative_to(root).as_posix() for path in raw_files(kind, root, names) if not path.is_file()]


def own_files(root: Path) -> dict[str, Path]:
    """Scans by their stem. Where files share one, the PLY has it, and the others go by their whole names."""
    paths = sorted(path for path in root.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    stems = Counter(path.stem for path in paths)
    return {path.stem if stems[path.stem] == 1 or path.suffix.lower() == ".ply" else path.name: path for path in paths}
