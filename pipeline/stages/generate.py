"""Writes a shard of demo rooms in a dataset's raw format."""

from pkgutil import resolve_name

from ..datasets.kinds import GENERATORS
from ..jobs.store import Work


def run(work: Work, generator: str, names: list[str], seed: int, spacing: float) -> dict[str, float]:
    resolve_name(GENERATORS[generator])(work.folder, names, seed, spacing)
    return {"scenes": len(names)}
