"""Segments a scan of any size, from a room to a building."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from ..geometry.tiling import Tile, tiles_of
from ..io.mesh import Mesh
from .merging import merge_tiles
from .predictions import Prediction


def segment_in_tiles(mesh: Mesh, segment: Callable[[Mesh], Prediction], side: float, with_ceilings: bool) -> Prediction:
    """`segment` takes one tile, and gives each point's token with its masks."""
    tiles, found = list(tiles_of(mesh.xyz, side, with_ceilings)), []
    for part in _parts(mesh, tiles):
        own = segment(part)
        found.append(own._replace(masks=sparse.csr_array(own.masks)))
    return merge_tiles(len(mesh.xyz), tiles, found)


def _parts(mesh: Mesh, tiles: list[Tile]) -> Iterator[Mesh]:
    """Each tile's points and the faces between them, in time that follows the tile's size and not the scan's."""
    numbers = np.arange(len(mesh.faces))
    by_first_vertex = sparse.csr_array((numbers >= 0, (mesh.faces[:, 0], numbers)), (len(mesh.xyz), len(numbers)))
    place = np.full(len(mesh.xyz), -1, np.int32)
    for rows, _ in tiles:
        place[rows] = np.arange(len(rows))
        faces = place[mesh.faces[np.sort(by_first_vertex[rows].indices)]]
        yield Mesh(mesh.xyz[rows], mesh.rgb[rows], faces[(faces >= 0).all(1)])
        place[rows] = -1
