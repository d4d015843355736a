"""Generated rooms, written as raw ScanNet files."""

from pathlib import Path

import numpy as np
import orjson

from superseg.pipeline.io.mesh import Mesh, write_mesh
from superseg.pipeline.settings import RoomSettings

from ..scannet import LABEL_MAP, scan_files, unlabelled_mesh
from .furniture import bathtub, bed, bookshelf, cabinet, clutter, desk, dining_set, refrigerator, sofa, toilet
from .placement import Room
from .scanner import scan

IDS = {  # ScanNet200's, and NYU40's
    "wall": (1, 1), "floor": (3, 2), "cabinet": (7, 3), "bed": (11, 4), "chair": (2, 5), "couch": (6, 6),
    "table": (4, 7), "bookshelf": (18, 10), "desk": (9, 14), "pillow": (13, 18), "refrigerator": (27, 24),
    "box": (26, 29), "toilet": (17, 33), "bathtub": (42, 36), "monitor": (19, 40),
    "door": (5, 8), "window": (16, 9), "picture": (15, 11), "counter": (35, 12), "curtain": (21, 16),
    "shower curtain": (55, 28), "sink": (14, 34), "trash can": (56, 39), "radiator": (96, 39), "ottoman": (67, 39),
    "ceiling": (41, 22), "lamp": (28, 35), "plant": (40, 40), "stool": (38, 40), "towel": (31, 27),
    "nightstand": (34, 32), "stove": (62, 38), "whiteboard": (52, 30), "shelf": (8, 15), "bench": (68, 39),
    "piano": (90, 39), "washing machine": (70, 39), "water cooler": (177, 39), "tv stand": (51, 39),
}  # fmt: skip
UNANNOTATED_SHARE = 0.05  # of an object's parts but its first
WALL_HEIGHT = 1.9  # Handheld scans seldom reach the ceiling.
AGAINST_WALLS = [sofa, desk, cabinet, cabinet, bookshelf, refrigerator, toilet, bathtub, clutter, clutter]


def furnish_home(random: np.random.Generator) -> Room:
    room = Room(random, WALL_HEIGHT)
    if random.random() < 0.4:  # A bed fits only if it goes in first.
        room.add_against_wall(bed(random))
    room.add_in_the_open(dining_set(random))
    for index in random.permutation(len(AGAINST_WALLS))[: random.integers(6, 10)]:
        room.add_against_wall(AGAINST_WALLS[index](random))
    return room


def write_rooms(root: Path, names: list[str], seed: int, spacing: float) -> None:
    write_label_map(root)
    for name in names:
        write_room(root, name, seed, spacing)


def write_unlabelled_rooms(root: Path, names: list[str], seed: int, spacing: float) -> None:
    for name in names:
        write_room(root, name, seed, spacing, labelled=False)


def write_labelled_room(path: Path, seed: int) -> None:
    """As one file. The room depends on its name and the seed."""
    random = np.random.default_rng([seed, *path.stem.encode()])
    room = furnish_home(random)
    mesh, box = scan(room, RoomSettings().spacing, random)
    write_with_labels(path, mesh, room, room.owners()[box])


def write_with_labels(path: Path, mesh: Mesh, room: Room, owner: np.ndarray) -> None:
    """`owner` is the [N] item that each vertex lies on."""
    label = np.array([IDS[item.category][1] if item.category else 0 for item in room.items], np.int32)[owner]
    write_mesh(path, mesh, label=label, instance=np.where(label > 0, owner + 1, 0).astype(np.int32))


def write_label_map(root: Path) -> None:
    rows = [f"{number}\t{name}\t{name}\t{nyu40}\n" for name, (number, nyu40) in IDS.items()]
    (root / LABEL_MAP).write_text("id\traw_category\tcategory\tnyu40id\n" + "".join(rows))


def write_room(root: Path, name: str, seed: int, spacing: float, labelled: bool = True) -> None:
    """A room depends only on these arguments. Each box is one annotated segment."""
    random = np.random.default_rng([seed, *name.encode()])
    room = furnish_home(random)
    mesh, segment = scan(room, spacing, random)
    if not labelled:
        unlabelled_mesh(root, name).parent.mkdir(parents=True, exist_ok=True)
        write_mesh(unlabelled_mesh(root, name), mesh)
        return
    groups: list[dict[str, object]] = []
    label, first = np.zeros(len(segment), np.uint16), 0
    for item in room.items:
        parts = first + np.arange(len(item.boxes))
        annotated = parts[(random.random(len(parts)) > UNANNOTATED_SHARE) | (parts == first)]
        first += len(parts)
        if item.category and len(annotated := np.intersect1d(annotated, segment)):
            entry = {"segments": annotated.tolist(), "label": str(item.category)}
            groups.append({"id": len(groups), "objectId": len(groups), **entry})
            label[np.isin(segment, annotated)] = IDS[item.category][1]

    mesh_path, segments_path, objects_path = scan_files(root, name)
    mesh_path.parent.mkdir(parents=True, exist_ok=True)
    write_mesh(mesh_path, mesh)
    write_mesh(mesh_path.with_suffix(".labels.ply"), mesh, label=label)
    segments_path.write_bytes(orjson.dumps({"sceneId": name, "segIndices": segment.tolist()}))
    objects_path.write_bytes(orjson.dumps({"sceneId": name, "appId": "Aggregator.v2", "segGroups": groups}))
    mesh_path.with_name(f"{name}.txt").write_text("sceneType = Generated\n")
