"""How long a run's jobs will still take, judged by the like jobs that have finished or begun."""

from collections import defaultdict
from collections.abc import Hashable
from statistics import fmean

from superseg.pipeline.jobs.store import STARTED, Job, read_curve, read_record, seconds_spent, state_of
from superseg.pipeline.stages import STAGES

from ..planner.graph import Graph

START_SECONDS = 2  # A job's record leaves out the start of its process.
SETTLED = 0.05  # Before this share of a training is done, its pace is mostly that of compiling kernels.


class TimeLeft:
    def __init__(self, graph: Graph, jobs: list[str], trials: dict[str, str]) -> None:
        """`trials` are by training."""
        self.graph, self.trials, self.total = graph, trials, len(jobs)
        self.pending = list(jobs)
        self.running: dict[str, dict[str, float]] = {}  # each with the latest point of its curve
        self.paces: dict[Hashable, dict[str, float]] = defaultdict(dict)  # by likeness, then by job
        self.busy: list[int] = []  # how many jobs ran at once, at each look
        self._note_finished([job for job in graph.jobs if graph.finished(job)])

    def look(self) -> None:
        store, finished = self.graph.store, {job for job in self.pending if self.graph.finished(job)}
        self._note_finished(list(finished))
        self.pending = [job for job in self.pending if job not in finished]
        begun = (job for job in self.pending if (store / job / STARTED).exists() and state_of(store / job) == "running")
        self.running = {
            job: next((own for own in read_curve(store / job)[::-1] if "share_done" in own), {}) for job in begun
        }
        for job, point in self.running.items():
            if point.get("share_done", 0) > SETTLED or point.get("seconds", 0) > 60:
                self._note(job, point["seconds"] / point["share_done"])
        if self.running:
            self.busy.append(len(self.running))

    def seconds(self) -> tuple[float, bool]:
        """And whether that covers every training, or is only the least that is left."""
        expected = {job: self._expected(job) for job in self.pending}
        left = [
            START_SECONDS + (whole or 0) * (1 - self.running.get(job, {}).get("share_done", 0))
            for job, whole in expected.items()
        ]
        known = all(whole is not None for job, whole in expected.items() if STAGES[self.graph.jobs[job].stage].trains)
        return max([sum(left) / fmean(self.busy[-300:] or [1]), *left]), known

    def _note_finished(self, jobs: list[str]) -> None:
        store = self.graph.store
        for job in jobs:
            self._note(job, seconds_spent(store, read_record(store / job)))

    def _note(self, name: str, seconds: float) -> None:
        job = self.graph.jobs[name]
        for likeness in _likenesses(job):
            self.paces[likeness][name] = seconds / _size(job)

    def _expected(self, name: str) -> float | None:
        job = self.graph.jobs[name]
        paces = [self.paces[likeness] for likeness in _likenesses(job) if self.paces[likeness]]
        if name not in self.running and name in self.trials and self.graph.finished(self.trials[name]):
            return 86_400 * read_record(self.graph.store / self.trials[name])["metrics"]["days"]
        return _size(job) * fmean(paces[0].values()) if paces else None


def _likenesses(job: Job) -> list[Hashable]:
    """From the closest, which only the job itself has."""
    cached, scenes = bool(job.inputs.get("views")), tuple(job.inputs.get("scenes", ()))
    network = job.stage, frozenset(job.kinds.items()), cached
    return [job.id, (network, scenes), network, (job.stage, cached), job.stage]


def _size(job: Job) -> float:
    """In shards, times epochs."""
    schedule = job.settings.get("training") or job.settings.get("pretraining") or {}
    return schedule.get("epochs", 1) * max(len(job.inputs.get("scenes", ())), 1)
