"""Sums up the trials: peak memory and projected days."""

from tabulate import tabulate

from ..jobs.store import Work, read_record

COLUMNS = {
    "peak_memory_gb": "Peak RAM (GB)",
    "peak_gpu_memory_gb": "Peak GPU memory (GB)",
    "seconds_per_step": "Seconds a step",
    "steps": "Steps",
    "days": "Projected days",
}


def run(work: Work, labels: list[str], runs: list[int]) -> dict[str, float]:
    """`runs` says how many seeds repeat each trial's training."""
    trials = [read_record(folder)["metrics"] for folder in work.inputs("trials")]
    rows = [[label, *map(trial.get, COLUMNS), count] for label, trial, count in zip(labels, trials, runs)]
    days = sum(trial["days"] * count for trial, count in zip(trials, runs))
    table = tabulate(rows, ["Training", *COLUMNS.values(), "Runs"], "pipe", floatfmt=".3g", missingval="–")
    text = f"# Preflight\n\n{table}\n\nAll trainings, one after another: {days:.3g} days.\n"
    (work.folder / "preflight.md").write_text(text, "utf-8")
    return {"days": days, "peak_memory_gb": max(trial["peak_memory_gb"] for trial in trials)}
