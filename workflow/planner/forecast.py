"""What a target would run, why, and at what cost."""

from collections import Counter
from dataclasses import asdict
from datetime import timedelta

from tabulate import tabulate

from superseg.pipeline.audit.comparing import differences
from superseg.pipeline.jobs.store import FAILURE, RESUME, read_record, seconds_spent
from superseg.pipeline.stages import STAGES

from ..runtime.markers import Markers
from .plan import Plan


class Forecast:
    def __init__(self, plan: Plan, targets: list[str]) -> None:
        self.plan, self.graph = plan, plan.graph
        self.pending = plan.graph.pending([job for t in targets for own in plan.publications_of(t) for job in own.jobs])
        self.trials = {job: plan.jobs.trials[job] for job in self.pending if job in plan.jobs.trials}

    @property
    def untried(self) -> list[str]:
        """Snakemake's targets for the trials that have not run."""
        return sorted(
            {str(Markers(self.plan).path(trial)) for trial in self.trials.values() if not self.graph.finished(trial)}
        )

    def text(self) -> str:
        if not self.pending:
            return "Nothing would run."
        counts = Counter(self.graph.jobs[job].stage for job in self.pending)
        lines = ["Jobs that would run: " + ", ".join(f"{counts[s]} {s}" for s in STAGES if s in counts) + "."]
        costs = {
            job: read_record(self.plan.store / t)["metrics"] for job, t in self.trials.items() if self.graph.finished(t)
        }
        rows = [[self.graph.jobs[job].label, self._reason(job), *_cells(costs.get(job))] for job in self.trials]
        if rows:
            lines.append(
                tabulate(rows, ["Training", "Why", "Time", "RAM (GB)", "GPU (GB)", "Disk (GB)"], missingval="–")
            )
        if costs:
            views = {(*self.graph.jobs[job].inputs.get("views", ()),): c.get("views_gb", 0) for job, c in costs.items()}
            disk = sum(c["disk_gb"] for c in costs.values())
            disk += sum(size for jobs, size in views.items() if not all(map(self.graph.finished, jobs)))
            time = _duration(86_400 * sum(cost["days"] for cost in costs.values()))
            lines.append(
                f"{len(costs)} trainings, one after another from their start: {time}, and {disk:.2g} GB of disk."
            )
        if any(job in self.plan.code_changes.undecided for job in self.trials):
            lines.append("Snakemake will stop until you choose with code_change.")
        return "\n\n".join(lines)

    def _reason(self, name: str) -> str:
        job, folder = self.graph.jobs[name], self.plan.store / name
        if (folder / RESUME).exists() or (folder / FAILURE).exists():
            return "resumes" if (folder / RESUME).exists() else "failed before"
        if self.graph.continues(name):
            return "resumes, with another accumulation or precision"
        if earlier := self.graph.history.by_earlier_code(job):
            what = "published recipe" if earlier["id"] in self.graph.history.by_earlier_recipe else "code"
            return f"the {what} changed; it took {_duration(seconds_spent(self.plan.store, earlier))}"
        records = self.graph.history.records(job.stage).values()
        if not (namesake := next((record for record in records if record["label"] == job.label), None)):
            return "new"
        return "; ".join(differences(asdict(job), namesake))[:100] or "its inputs changed"


def _cells(cost: dict[str, float] | None) -> list[str | None]:
    if not cost:
        return [None] * 4
    sizes = (cost.get(name) for name in ("peak_memory_gb", "peak_gpu_memory_gb", "disk_gb"))
    return [_duration(86_400 * cost["days"]), *(None if size is None else f"{size:.2g}" for size in sizes)]


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
