"""What Snakemake sees of a job: an empty file, with a name for people.

Snakemake deletes a job's outputs before it starts and after it fails. Weights and saved states must survive both, so
they stay in the store, and only this marker is declared.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from ..planner.plan import Plan


class Markers:
    def __init__(self, plan: Plan) -> None:
        self.graph, self.folder = plan.graph, plan.store / "markers"
        self.jobs: dict[str, str] = {}  # by the name of its marker

    def path(self, job: str) -> Path:
        """Such as `train/spformer_5_row_2-3fa91c07`."""
        stage, _, digest = job.partition("/")
        label = "_".join(re.findall(r"[A-Za-z0-9]+", self.graph.jobs[job].label))
        return self.folder / stage / f"{label[:80]}-{digest[:8]}"

    def update(self, jobs: Iterable[str]) -> None:
        """The records say what has finished, however the markers were left."""
        for job in jobs:
            marker = self.path(job)
            self.jobs[marker.name] = job
            marked = marker.exists()  # Asked first: a job that ends meanwhile then keeps its marker.
            finished = self.graph.finished(job)
            if marked and not finished:
                marker.unlink(missing_ok=True)
            elif finished and not marked:
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()
