"""ScanNet v2's classes and file names. The planner imports this, so it stays light."""

import re
from collections.abc import Mapping
from pathlib import Path

LABEL_MAP = "scannetv2-labels.combined.tsv"

# NYU40 ids of the benchmark's classes.
CLASSES = {
    3: "cabinet", 4: "bed", 5: "chair", 6: "sofa", 7: "table", 8: "door", 9: "window", 10: "bookshelf",
    11: "picture", 12: "counter", 14: "desk", 16: "curtain", 24: "refrigerator", 28: "shower curtain",
    33: "toilet", 34: "sink", 36: "bathtub", 39: "otherfurniture",
}  # fmt: skip


def scannet200() -> tuple[dict[int, str], dict[str, list[int]]]:
    """Its 198 scored classes by id, and the ids of its head, common and tail classes."""
    rows = [line.split("\t") for line in Path(__file__).with_name("scannet200.tsv").read_text("utf-8").splitlines()]
    groups = {group: [int(row[0]) for row in rows if row[2] == group] for group in ("head", "common", "tail")}
    return {int(number): name for number, name, _ in rows}, groups


def unlabelled_mesh(root: Path, name: str) -> Path:
    return root / "scans_test" / name / f"{name}_vh_clean_2.ply"


def scan_files(root: Path, name: str) -> tuple[Path, Path, Path]:
    """The mesh, its annotated segments, and their grouping into objects."""
    folder = root / "scans" / name
    return (
        folder / f"{name}_vh_clean_2.ply",
        folder / f"{name}_vh_clean_2.0.010000.segs.json",
        folder / f"{name}.aggregation.json",
    )


def room_of(name: str, given: Mapping[str, str] = {}) -> str:
    """scene0000_00 and scene0000_01_vh_clean_2 are two scans of one room, unless their rooms are `given`."""
    if name in given:
        return f"room of {given[name]}"
    match = re.match(r"(scene\d{4})_\d\d(?!\d)", name, re.IGNORECASE)
    return match[1].lower() if match else name
