"""Every query's mask and class ranking: kept so that DBSCAN needs no second pass of the network."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from superseg.model.postprocess import Candidates

from ..io.parquet import read_table, write_table


def write_candidates(path: Path, scenes: dict[str, Candidates]) -> None:
    columns = {
        name: pa.array([getattr(c, name).numpy().ravel() for c in scenes.values()], pa.large_list(pa.float32()))
        for name in Candidates._fields
    }
    queries = [len(candidates.ranking) for candidates in scenes.values()]
    write_table(path, pa.table({"scene": list(scenes), "queries": queries, **columns}), "candidates")


def read_candidates(path: Path) -> Iterator[Candidates]:
    table, _ = read_table(path, "candidates")
    for queries, *cells in zip(*(table[name] for name in ("queries", *Candidates._fields))):
        yield Candidates(*(torch.tensor(np.asarray(cell.values)).view(queries.as_py(), -1) for cell in cells))
