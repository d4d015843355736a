"""`python -m benchmarks.intervals results/demo spformer_8`: how often a table's intervals hold the truth."""

import sys
from pathlib import Path

import numpy as np

from superseg.pipeline.audit.results import Results
from superseg.pipeline.jobs.store import read_record
from superseg.pipeline.scoring import METRICS
from superseg.pipeline.scoring.metrics import measure
from superseg.pipeline.scoring.overlaps import Overlaps, read_overlaps
from superseg.pipeline.settings import Scoring
from superseg.pipeline.tables.statistics import estimate, scene_weights


def coverage(
    row: list[Overlaps], over: list[Overlaps], scoring: Scoring, rooms: int, trials: int, swapped: bool
) -> dict[str, tuple[float, float]]:
    """For each metric, the share of intervals that hold the truth, and the share of trials that get one.

    Each trial draws rooms. If the two rows are `swapped` at random in each room, the truth is zero. Otherwise it is
    their difference on all the rooms, and the draw is with replacement, so that those stand for a population.
    """
    random, weights = np.random.default_rng(0), scene_weights([list(map(str, range(rooms)))])
    first, second = (measure(scenes, scoring, np.ones((1, len(row))), METRICS) for scenes in (row, over))
    held: dict[str, list[bool]] = {metric: [] for metric in METRICS}
    for _ in range(trials):
        pairs = [(row[room], over[room]) for room in random.choice(len(row), rooms, replace=not swapped)]
        pairs = [pair[::-1] if swapped and random.random() < 0.5 else pair for pair in pairs]
        ours, theirs = (measure(list(scenes), scoring, weights, METRICS) for scenes in zip(*pairs))
        for metric in METRICS:
            difference, margin, _ = estimate(ours[metric][None], theirs[metric][None])
            if margin is not None:
                held[metric].append(
                    abs(difference - (0 if swapped else first[metric][0] - second[metric][0])) <= margin
                )
    return {metric: (float(np.mean(own or [np.nan])), len(own) / trials) for metric, own in held.items()}


def main(folder: str, table: str, trials: str = "250") -> None:
    results = Results(Path(folder))
    sheet = read_record(results.store / str(results.origins[results.folder / f"tables/{table}.csv"]))["settings"][
        "sheet"
    ]
    jobs = [results.store / next(iter(line["entries"][0]["results"].values()))[0] for line in sheet["lines"]]
    rows = [list(read_overlaps(job / "overlaps.parquet").values()) for job in jobs]
    scoring, reference = Scoring(**read_record(jobs[0])["settings"]), rows.pop(sheet["reference"])
    for swapped in (True, False):
        for rooms in (15, 30, 60):
            each = [coverage(row, reference, scoring, rooms, int(trials), swapped) for row in rows]
            for metric in METRICS:
                held, given = np.array([shares[metric] for shares in each]).T
                kind = "no difference" if swapped else "the real difference"
                shares = f"{held.mean():.1%}, worst row {held.min():.1%}; given {given.mean():.0%}"
                print(f"{kind}, {rooms} rooms, {metric}: {shares}")


if __name__ == "__main__":
    main(*sys.argv[1:])
