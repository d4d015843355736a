"""A table cut down to what has finished."""

from superseg.pipeline.jobs.store import state_of
from superseg.pipeline.tables.sheet import Entry, Sheet

from .graph import Graph


def finished_part(sheet: Sheet, graph: Graph) -> Sheet:
    def cut(entry: Entry) -> Entry:
        waiting = {seed: pending for seed, jobs in entry.results.items() if (pending := graph.pending(jobs))}
        states = {seed: {state_of(graph.store / job) for job in jobs} for seed, jobs in waiting.items()}
        unfinished = {
            seed: next((s for s in ("failed", "paused") if s in own), "pending") for seed, own in states.items()
        }
        results = {seed: jobs for seed, jobs in entry.results.items() if seed not in waiting}
        trainings = list(filter(graph.finished, entry.trainings))
        return entry.model_copy(update={"results": results, "unfinished": unfinished, "trainings": trainings})

    lines = [line.model_copy(update={"entries": list(map(cut, line.entries))}) for line in sheet.lines]
    return sheet.model_copy(update={"lines": lines})
