"""Takes a shard's raw files out of an archive."""

from pathlib import Path

from ..datasets.archives import unpack
from ..datasets.spec import dataset_of
from ..jobs.store import ARCHIVE, Work


def run(work: Work, dataset: str, names: list[str], raw: str | None) -> dict[str, float]:
    """`raw` is the planner's hash of the user's archive; a downloaded one comes from an input job instead."""
    archive = Path(work.job.paths["raw"]) if raw else work.inputs("archive")[0] / ARCHIVE
    unpack(archive, dataset_of(dataset), names, work.folder)
    return {"scenes": len(names)}
