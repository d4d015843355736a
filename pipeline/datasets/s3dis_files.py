"""S3DIS's classes and file names. The planner imports this, so it stays light."""

import re
from pathlib import Path

NAMES = "ceiling floor wall beam column window door table chair sofa bookcase board clutter"
CLASSES = dict(enumerate(NAMES.split(), 1))  # From 1, since 0 is unannotated.


def room_names(root: Path) -> list[str]:
    """Like `Area_5_office_3`: room names repeat across areas."""
    return sorted(f"{room.parent.name}_{room.name}" for room in root.glob("Area_[1-6]/[!.]*/"))


def area_of(name: str) -> int:
    return int(name.split("_")[1])


def room_folder(root: Path, name: str) -> Path:
    return root / f"Area_{area_of(name)}" / name.split("_", 2)[2]


def annotation_files(root: Path, name: str) -> list[Path]:
    """A file for each object. Copies such as `wall_3 (1).txt` are left out where the original is there."""
    files = sorted((room_folder(root, name) / "Annotations").glob("[!.]*.[tT][xX][tT]"))
    originals = {path: path.with_stem(re.sub(r" \(\d+\)$", "", path.stem)) for path in files}
    return [path for path, original in originals.items() if original == path or original not in originals]
