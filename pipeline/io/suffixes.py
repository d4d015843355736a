"""The module of `formats` that reads each kind of scan. The planner imports this, so it stays light."""

READERS = {
    ".ply": "ply", ".obj": "obj", ".glb": "glb", ".las": "las", ".laz": "las", ".pcd": "pcd", ".e57": "e57",
    ".npy": "array", ".xyz": "text", ".txt": "text", ".pts": "text", ".asc": "text", ".csv": "text", ".tsv": "text",
}  # fmt: skip
SUFFIXES = tuple(READERS)
