"""A scene's predicted instances, and the Parquet file that holds a split's."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..io.parquet import read_table, write_table

SCHEMA = pa.schema({
    "scene": pa.string(),
    "labels": pa.list_(pa.int32()),
    "confidences": pa.list_(pa.float32()),
    "tokens": pa.int32(),
    "masks": pa.large_binary(),
    "point_token": pa.large_list(pa.int32()),
    "query_points": pa.list_(pa.int32()),
})  # fmt: skip


class Prediction(NamedTuple):
    labels: np.ndarray  # [I] the dataset's class ids
    confidences: np.ndarray  # [I]
    masks: Any  # [I, S] bool: NumPy's array, or SciPy's sparse one for a whole scan that is segmented in tiles
    point_token: np.ndarray | None = None  # [N], if the tokens are not the scene's superpoints
    query_points: np.ndarray | None = None  # [Q] the point nearest to each initial query, if queries have positions

    def members(self) -> Iterator[np.ndarray]:
        """Each mask's tokens."""
        if isinstance(self.masks, np.ndarray):
            return map(np.flatnonzero, self.masks)
        return (self.masks.indices[start:end] for start, end in pairwise(self.masks.indptr))

    def owners(self, superpoint: np.ndarray | None, min_confidence: float) -> np.ndarray:
        """[N] each point's instance, or -1. Masks claim points by confidence; one left with under half is a repeat."""
        token = superpoint if self.point_token is None else self.point_token
        assert token is not None
        owner, sizes = np.full(self.masks.shape[1], -1), np.bincount(token, minlength=self.masks.shape[1])
        members = list(self.members())
        for row in np.argsort(-self.confidences, kind="stable"):
            free = members[row][owner[members[row]] < 0]
            if self.confidences[row] >= min_confidence and 2 * sizes[free].sum() > sizes[members[row]].sum():
                owner[free] = row
        return owner[token]


def write_predictions(path: Path, predictions: dict[str, Prediction]) -> None:
    rows = [
        p._asdict() | {"scene": name, "tokens": p.masks.shape[1], "masks": np.packbits(p.masks).tobytes()}
        for name, p in predictions.items()
    ]
    write_table(path, pa.Table.from_pylist(rows, SCHEMA), "predictions")


def read_predictions(path: Path) -> Iterator[tuple[str, Prediction]]:
    table, _ = read_table(path, "predictions")
    for name, labels, confidences, tokens, masks, *optional in zip(*(table[name] for name in SCHEMA.names)):
        shape = len(labels), tokens.as_py()
        bits = np.unpackbits(np.frombuffer(masks.as_buffer(), np.uint8), count=shape[0] * shape[1])
        arrays = np.asarray(labels.values), np.asarray(confidences.values), bits.view(bool).reshape(shape)
        yield (
            name.as_py(),
            Prediction(*arrays, *(np.asarray(cell.values) if cell.is_valid else None for cell in optional)),
        )
